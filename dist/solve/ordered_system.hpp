#pragma once

#include <memory>

#include "dist/solve/fallback_solver.hpp"
#include "dist/solve/null_space.hpp"
#include "dist/solve/side_data.hpp"

namespace strake::detail {

/// All the parts of a solver that depend on the order of the rows, which is either the given one or
/// that of a graph partition. The given matrix, `precond_problem` and the options must outlive it.
template <class T>
struct OrderedSystem {
  /// Collective. `own_problem` is that of the repartition's matrix, or of the given one if there is
  /// no repartition. The side data is in the given order. `precond_problem` may be null.
  OrderedSystem(const DistMatrix<T>& given, std::unique_ptr<Repartition<T>> own_repartition,
                std::unique_ptr<Problem<T>> own_problem, Problem<T>* precond_problem,
                const SideData<T>& side, const Options& options);

  std::unique_ptr<Repartition<T>> repartition;
  std::optional<DistVectors<T>> near_nullspace;
  std::unique_ptr<AdoptedDiscretisation<T>> discretisation;
  std::unique_ptr<Problem<T>> problem;
  System<T> system;
  std::unique_ptr<NullSpace<T>> null_space;  ///< Null if the caller has named no null vectors.
  std::unique_ptr<FallbackSolver<T>> fallback;
};

}  // namespace strake::detail
