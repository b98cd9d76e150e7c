#include "dist/solve/partitioning.hpp"

#include "dist/preconditioners/option_tree.hpp"

namespace strake::detail {
namespace {

/// A product then moves over half a vector between ranks, and takes about as long for that as for
/// its entries. With less, the partition would cost several solves and save a fraction of one. With
/// few rows on each rank, latency rules, and a smaller halo would not help.
template <class T>
bool has_large_halo(const DistMatrix<T>& matrix) {
  constexpr Count kFewestRowsPerRank = 4096;
  const Count rows = matrix.rows.total();
  constexpr Count kEntriesPerGhost = 16;
  return rows >= kFewestRowsPerRank * matrix.rows.ranks() &&
         total_halo(matrix) > std::max(rows / 2, matrix.entries / kEntriesPerGhost);
}

/// The renumbered copy, or null to solve on the rows as they are distributed.
template <class T>
std::unique_ptr<Repartition<T>> choose_partition(Problem<T>& problem, const Options& options) {
  const DistMatrix<T>& given = problem.matrix;
  const std::string asked = options.get("partition");
  const int node_size = options.get("block_size") != "auto" ? whole_option(options, "block_size")
                                                            : unknowns_at_a_node(problem);
  // Consecutive rows have nothing in common if the cells are scattered.
  const bool is_scattered = node_size > 1 && problem.structure().scattered;
  auto copy = Repartition<T>::make(given, is_scattered ? 1 : node_size);
  // Some graphs have no good cut. Unless it saves a quarter of the halo, the copy only costs
  // memory.
  if (asked == "auto" && 4 * total_halo(copy->matrix) > 3 * total_halo(given)) return nullptr;
  return copy;
}

}  // namespace

template <class T>
bool DeferredPartition<T>::is_wanted(Problem<T>& problem, const SideData<T>& side,
                                     const Options& options) {
  const DistMatrix<T>& given = problem.matrix;
  const bool is_order_fixed = side.product.apply || side.preconditioner.apply ||
                              (side.precond_matrix != nullptr && side.precond_matrix != &given) ||
                              side.discretisation.keeps_rows_in_place();
  if (is_order_fixed || given.rows.ranks() == 1 || given.rows.total() != given.columns.total())
    return false;
  const std::string asked = options.get("partition");
  return asked == "graph" || (asked == "auto" && !names_node_with(options, kExact) &&
                              Repartition<T>::is_possible(given) && has_large_halo(given) &&
                              !problem.structure().components.is_by_component);
}

template <class T>
DeferredPartition<T>::DeferredPartition(const DistMatrix<T>& given, const SideData<T>& side)
    : given_(given) {
  if (side.near_nullspace != nullptr)
    near_nullspace_.emplace(copy_of(given.runtime, given.rows, side.near_nullspace->view()));
  if (side.nullspace != nullptr)
    nullspace_.emplace(copy_of(given.runtime, given.rows, side.nullspace->view()));
  if (const auto& fields = side.discretisation.fields)
    fields_.emplace(fields->begin(), fields->end());
}

template <class T>
std::optional<Stop> DeferredPartition<T>::try_on(std::unique_ptr<OrderedSystem<T>>& ordered,
                                                 Options& options,
                                                 const SetUpLimits& limits) const {
  HostCommunicator& comm = given_.runtime.comm();
  const Stopwatch clock;
  const double earlier = ordered->fallback->setup_seconds.value_or(0);
  std::unique_ptr<Repartition<T>> chosen;
  const Watched watched =
      run_watched(comm, limits, [&] { chosen = choose_partition(*ordered->problem, options); });
  if (chosen && !watched.stop) {
    std::unique_ptr<OrderedSystem<T>> next;
    comm.collectively([&] { next = renumbered(std::move(chosen), options); });
    next->fallback->keeps_preconditioner = ordered->fallback->keeps_preconditioner;
    ordered = std::move(next);
    options.set("partition", "graph");
  }
  ordered->fallback->setup_seconds = earlier + comm.max(clock.seconds());
  return watched.stop;
}

template <class T>
std::unique_ptr<OrderedSystem<T>> DeferredPartition<T>::renumbered(
    std::unique_ptr<Repartition<T>> repartition, const Options& options) const {
  const SideData<T> side{.near_nullspace = near_nullspace_ ? &*near_nullspace_ : nullptr,
                         .nullspace = nullspace_ ? &*nullspace_ : nullptr,
                         .discretisation = {.fields = fields_}};
  auto problem = std::make_unique<Problem<T>>(repartition->matrix);
  return std::make_unique<OrderedSystem<T>>(given_, std::move(repartition), std::move(problem),
                                            nullptr, side, options);
}

#define STRAKE_INSTANTIATE(T) template class DeferredPartition<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
