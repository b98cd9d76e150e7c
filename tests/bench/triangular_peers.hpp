// Times cuSPARSE's triangular solves and incomplete factorisations, and cuSOLVER's inverse.
// These run on one rank, and are defined only if cuda::kBuilt.
#pragma once

#include "core/triangular/sparse_triangle.hpp"
#include "tests/bench/gpu_peers.hpp"

namespace strake::bench {

struct TriangularTimes {
  double analysis;
  double solve;
};

/// Uses SpSV for one column, and SpSM for more. b and x must be contiguous.
template <class T>
TriangularTimes cusparse_trsm(const Session& session, const CsrView<T>& a, const TriangleSpec& spec,
                              const T* b, T* x, int repeats);

/// Times the inversion of the matrix that `refill` enqueues into `a`.
template <class T>
double cusolver_trtri(const Session& session, Dense<T> a, TriangleKind kind,
                      const std::function<void()>& refill, int repeats);

/// Times set-up plus solve for b = 1 by Strake's own method and product, with cuSPARSE's IC(0) or
/// ILU(0) in natural order as the preconditioner.
template <class T>
PeerSolution<T> solve_with_cusparse_factors(const DistMatrix<T>& a, const Options& options);

}  // namespace strake::bench
