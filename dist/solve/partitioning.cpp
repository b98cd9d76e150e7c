#include "dist/solve/partitioning.hpp"

#include "dist/preconditioners/option_tree.hpp"

namespace strake::detail {
namespace {

/// A product then moves over half a vector between ranks. With few rows on each, latency rules, and
/// a smaller halo would not help.
template <class T>
bool has_large_halo(const DistMatrix<T>& matrix) {
  constexpr Count kFewestRowsPerRank = 4096;
  const Count rows = matrix.rows.total();
  return rows >= kFewestRowsPerRank * matrix.rows.ranks() && 2 * total_halo(matrix) > rows;
}

}  // namespace

template <class T>
bool tries_graph_partition(Problem<T>& problem, const Options& options) {
  const DistMatrix<T>& given = problem.matrix;
  const std::string asked = options.get("partition");
  if (given.rows.ranks() == 1 || given.rows.total() != given.columns.total()) return false;
  return asked == "graph" || (asked == "auto" && !names_node_with(options, kExact) &&
                              Repartition<T>::is_possible(given) && has_large_halo(given) &&
                              !problem.structure().components.is_by_component);
}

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

#define STRAKE_INSTANTIATE(T)                                       \
  template bool tries_graph_partition(Problem<T>&, const Options&); \
  template std::unique_ptr<Repartition<T>> choose_partition(Problem<T>&, const Options&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
