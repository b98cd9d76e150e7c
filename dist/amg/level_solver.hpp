// The parts that a caller may give multigrid in place of its own smoother and coarse solver.
#pragma once

#include <functional>
#include <memory>

#include "core/operator.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// apply(r, z) gives z ≈ A⁻¹·r on one level, from a zero guess.
template <class S>
class LevelSolver : public Preconditioner<S> {
 public:
  /// Collective. It is called whenever the level's matrix has got values, the first time too.
  virtual void update(bool is_hermitian) = 0;
};

/// Collective. `level` is the matrix as the cycle uses it: scaled, and rounded to S. It outlives
/// the solver, and is updated in place. A row that the cycle leaves out, such as that of a fixed
/// unknown, is a row of the identity. The finest level has the depth 0.
template <class S>
using MakeLevelSolver = std::function<std::unique_ptr<LevelSolver<S>>(const DistMatrix<S>& level,
                                                                      int depth, int node_size)>;

/// One function for each precision of the cycle. An empty function selects the built-in part.
template <class T>
struct LevelSolverFactory {
  MakeLevelSolver<Single<T>> single;  ///< It is the only one used if T is in single precision.
  MakeLevelSolver<T> wide;
};

}  // namespace strake::detail
