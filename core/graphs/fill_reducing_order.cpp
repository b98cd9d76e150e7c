#include "core/graphs/fill_reducing_order.hpp"

#include "core/graphs/minimum_degree.hpp"
#include "core/graphs/nested_dissection.hpp"

namespace strake::detail {

FillReducingOrder fill_reducing_order(const HostPattern& a, int threads) {
  // Dissection takes about 0.5 µs of one core's time for each edge. On the meshes tried with less
  // work than this, it saved at most a quarter of the fill, and less time than it took.
  constexpr double kOperationsPerEdge = 3000;
  Graph graph;
  with_threads(threads, [&] { graph = graph_of(a); });
  const auto counted = [&](std::vector<Index> order) {
    const FactorCounts fill = count_fill(graph, order);
    return FillReducingOrder{std::move(order), fill};
  };
  FillReducingOrder by_degree = counted(minimum_degree_order(graph));
  const double size = static_cast<double>(graph.rows()) + graph.entries();
  if (by_degree.fill.operations <= kOperationsPerEdge * size) return by_degree;
  FillReducingOrder dissected = counted(nested_dissection(graph, 0, threads).order);
  return std::move(dissected.fill.operations < by_degree.fill.operations ? dissected : by_degree);
}

}  // namespace strake::detail
