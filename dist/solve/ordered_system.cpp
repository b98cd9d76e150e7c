#include "dist/solve/ordered_system.hpp"

#include "kernels/vector/elementwise.hpp"

namespace strake::detail {

template <class T>
OrderedSystem<T>::OrderedSystem(const DistMatrix<T>& given,
                                std::unique_ptr<Repartition<T>> own_repartition,
                                std::unique_ptr<Problem<T>> own_problem,
                                Problem<T>* precond_problem, const SideData<T>& side,
                                const Options& options)
    : repartition(std::move(own_repartition)),
      problem(std::move(own_problem)),
      system(*problem, side.product) {
  const auto in_order = [&](const DistVectors<T>& vectors) {
    return repartition ? repartition->renumbered_copy(vectors.view())
                       : copy_of(given.runtime, given.rows, vectors.view());
  };
  if (repartition)
    system.given_row = [from = repartition.get()](Count row) { return from->given_row(row); };
  Problem<T>& source = precond_problem != nullptr ? *precond_problem : *problem;
  discretisation =
      std::make_unique<AdoptedDiscretisation<T>>(given, side.discretisation, repartition.get());
  source.given = problem->given = discretisation->view();
  if (side.near_nullspace != nullptr)
    source.near_nullspace = &near_nullspace.emplace(in_order(*side.near_nullspace));
  fallback = std::make_unique<FallbackSolver<T>>(
      system, PreconditionerSource<T>{source, side.preconditioner}, options);

  if (side.nullspace != nullptr) {
    null_space = std::make_unique<NullSpace<T>>(system, in_order(*side.nullspace));
  } else if (options.get("nullspace") == "constant" && given.rows.total() > 0) {
    DistVectors<T> ones(given.runtime, problem->matrix.rows, 1);
    problem->space.each(Fill<T>{T(1), ones.values.data()});
    null_space = std::make_unique<NullSpace<T>>(system, std::move(ones));
  }
}

#define STRAKE_INSTANTIATE(T) template struct OrderedSystem<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
