#include "dist/solve/partitioning.hpp"

#include <limits>

#include "dist/partition/grid.hpp"
#include "dist/partition/multilevel.hpp"
#include "dist/partition/repayment.hpp"
#include "dist/preconditioners/option_tree.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// Collective.
template <class T>
Repayment repayment_for(const DistMatrix<T>& matrix, const Options& options) {
  // With less to spare, the copy might take the memory that multigrid needs.
  constexpr std::size_t kMatricesOfRoom = 8;
  const std::size_t bytes = matrix.split.entries() * (sizeof(T) + sizeof(Index));
  const bool lacks_room = matrix.runtime.device().available_bytes() < kMatricesOfRoom * bytes;
  std::array sums{static_cast<double>(matrix.split.halo_columns.size()), lacks_room ? 1.0 : 0.0};
  matrix.runtime.comm().sum_each(sums);
  return {.ranks = static_cast<double>(matrix.rows.ranks()),
          .rows = static_cast<double>(matrix.rows.total()),
          .entries = static_cast<double>(matrix.entries),
          .ghosts = sums[0],
          .solves = number_option(options, "expected_solves").value_or(1),
          .has_room = sums[1] == 0};
}

/// The renumbered copy, or null to solve on the rows as they are distributed. With no `repayment`,
/// the copy has been asked for.
template <class T>
std::unique_ptr<Repartition<T>> choose_partition(Problem<T>& problem, const Options& options,
                                                 const std::optional<Repayment>& repayment) {
  const DistMatrix<T>& given = problem.matrix;
  int node_size = options.get("block_size") != "auto" ? whole_option(options, "block_size")
                                                      : unknowns_at_a_node(problem);
  // Consecutive rows have nothing in common if the cells are scattered.
  if (node_size > 1 && problem.structure().scattered) node_size = 1;

  std::optional<Boxes> boxes;
  if (const std::optional<NumberedGrid> grid = find_grid(given, node_size))
    boxes.emplace(*grid, given.rows.ranks());
  if (repayment && boxes) {
    // Boxes do nothing for the ghosts that the grid does not explain.
    const double unexplained = std::max(
        repayment->ghosts - static_cast<double>(boxes->ghosts_of_slices() * node_size), 0.0);
    if (!repayment->is_repaid_by_boxes(static_cast<double>(boxes->ghosts() * node_size) +
                                       unexplained))
      boxes.reset();
  }
  Buffer<Index> parts;
  if (boxes && boxes->is_balanced()) {
    parts = boxes->parts(given.runtime.device(), given.first_row(), given.local_rows(), node_size);
  } else if (repayment && !(can_partition_graphs() && repayment->is_repaid_by_multilevel())) {
    return nullptr;
  } else if (can_partition_graphs()) {
    parts = multilevel_parts(given, node_size);
  } else {
    fail(ErrorCode::unavailable,
         "the partition graph needs PT-Scotch for this matrix, and this build has none or the "
         "program has brought another copy of it");
  }
  auto copy = std::make_unique<Repartition<T>>(given, std::move(parts));
  if (!repayment) return copy;
  // Some graphs have no good cut. Unless it saves a quarter of the halo, the copy only costs
  // memory. Nor may it give a rank half as many entries again as the mean.
  const SplitRows<T>& split = copy->matrix().split;
  const bool is_heavy = 2 * split.entries() * given.rows.ranks() > 3 * given.entries;
  std::array sums{static_cast<double>(split.halo_columns.size()), is_heavy ? 1.0 : 0.0};
  given.runtime.comm().sum_each(sums);
  return 4 * sums[0] <= 3 * repayment->ghosts && sums[1] == 0 ? std::move(copy) : nullptr;
}

}  // namespace

template <class T>
auto DeferredPartition<T>::if_wanted(Problem<T>& problem, const SideData<T>& side,
                                     const Options& options) -> std::unique_ptr<DeferredPartition> {
  const DistMatrix<T>& given = problem.matrix;
  const bool is_order_fixed = side.product.apply || side.preconditioner.apply ||
                              (side.precond_matrix != nullptr && side.precond_matrix != &given) ||
                              side.discretisation.keeps_rows_in_place();
  if (is_order_fixed || given.rows.ranks() == 1 || given.rows.total() != given.columns.total())
    return nullptr;
  const std::string asked = options.get("partition");
  if (asked == "graph") return std::make_unique<DeferredPartition>(given, side, std::nullopt);
  // With fewer rows on each rank, latency rules, and a smaller halo would not help.
  constexpr Count kFewestRowsPerRank = 4096;
  if (asked != "auto" || names_node_with(options, kExact) ||
      given.rows.total() < kFewestRowsPerRank * given.rows.ranks())
    return nullptr;
  const Repayment repayment = repayment_for(given, options);
  // b is not known yet, and may have any number of columns.
  if (!repayment.for_columns(std::numeric_limits<Index>::max()).is_repaid_by_boxes(0) ||
      problem.structure().components.is_by_component)
    return nullptr;
  return std::make_unique<DeferredPartition>(given, side, repayment);
}

template <class T>
DeferredPartition<T>::DeferredPartition(const DistMatrix<T>& given, const SideData<T>& side,
                                        std::optional<Repayment> repayment)
    : given_(given), repayment_(repayment) {
  if (side.near_nullspace != nullptr)
    near_nullspace_.emplace(copy_of(given.runtime, given.rows, side.near_nullspace->view()));
  if (side.nullspace != nullptr)
    nullspace_.emplace(copy_of(given.runtime, given.rows, side.nullspace->view()));
  if (const auto& fields = side.discretisation.fields)
    fields_.emplace(fields->begin(), fields->end());
}

template <class T>
std::optional<Stop> DeferredPartition<T>::try_on(std::unique_ptr<OrderedSystem<T>>& ordered,
                                                 Options& options, const SetUpLimits& limits,
                                                 Count columns) const {
  std::optional<Repayment> repayment;
  if (repayment_) repayment = repayment_->for_columns(static_cast<double>(columns));
  if (repayment && !repayment->is_repaid_by_boxes(0)) return {};
  HostCommunicator& comm = given_.runtime.comm();
  const double earlier = ordered->fallback->setup_seconds.value_or(0);
  std::unique_ptr<OrderedSystem<T>> next;
  const Watched watched = run_watched(comm, limits, [&] {
    if (auto chosen = choose_partition(*ordered->problem, options, repayment))
      next = renumbered(std::move(chosen), options);
  });
  if (next && !watched.stop) {
    next->fallback->keeps_preconditioner = ordered->fallback->keeps_preconditioner;
    ordered = std::move(next);
    options.set("partition", "graph");
  }
  ordered->fallback->setup_seconds = earlier + watched.seconds;
  return watched.stop;
}

template <class T>
std::unique_ptr<OrderedSystem<T>> DeferredPartition<T>::renumbered(
    std::unique_ptr<Repartition<T>> repartition, const Options& options) const {
  const SideData<T> side{.near_nullspace = near_nullspace_ ? &*near_nullspace_ : nullptr,
                         .nullspace = nullspace_ ? &*nullspace_ : nullptr,
                         .discretisation = {.fields = fields_}};
  auto problem = std::make_unique<Problem<T>>(repartition->matrix());
  return std::make_unique<OrderedSystem<T>>(given_, std::move(repartition), std::move(problem),
                                            nullptr, side, options);
}

#define STRAKE_INSTANTIATE(T) template class DeferredPartition<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
