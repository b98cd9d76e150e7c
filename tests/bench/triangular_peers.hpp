// cuSPARSE's triangular solves and incomplete factorisations, and cuSOLVER's inverse, on one rank.
// Defined only where cuda::kBuilt.
#pragma once

#include "core/triangular/sparse_triangle.hpp"
#include "tests/bench/gpu_peers.hpp"

namespace strake::bench {

struct TriangularTimes {
  double analysis;
  double solve;
};

/// SpSV for one column, and else SpSM. b and x have no gaps.
template <class T>
TriangularTimes cusparse_trsm(const Session& session, const CsrView<T>& a, const TriangleSpec& spec,
                              const T* b, T* x, int repeats);

/// The time to invert what `refill` enqueues into `a`.
template <class T>
double cusolver_trtri(const Session& session, Dense<T> a, TriangleKind kind,
                      const std::function<void()>& refill, int repeats);

/// Set-up plus solve for b = 1 by Strake's own method and product, with cuSPARSE's IC(0) or ILU(0)
/// in natural order as the preconditioner.
template <class T>
PeerSolution<T> solve_with_cusparse_factors(const DistMatrix<T>& a, const Options& options);

}  // namespace strake::bench
