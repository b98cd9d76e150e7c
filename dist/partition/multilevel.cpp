#include "dist/partition/multilevel.hpp"

#include "core/graphs/separator.hpp"
#include "dist/amg/aggregation.hpp"
#include "dist/amg/galerkin_product.hpp"
#include "dist/partition/scotch.hpp"
#include "kernels/partition/parts.hpp"
#include "kernels/primitives.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

Buffer<double> filled(Device& device, Count size, double value) {
  Buffer<double> values(device, size);
  for_each(device, size, Fill<double>{value, values.data()});
  return values;
}

/// Each value is minus the number of the finest level's entries that it stands for. Aggregation
/// thus takes the heavy edges as strong, and a row's sum gives the weight of its node.
struct WeightedGraph {
  const NodePattern& pattern;
  Buffer<double> values;
};

Aggregates aggregates_of(const WeightedGraph& graph) {
  constexpr double kThreshold = 0.25;
  const NodePattern& pattern = graph.pattern;
  ScaledLevel<double> level;
  level.values = MaybeOwned<double>(graph.values.data());
  level.scales = filled(pattern.device(), pattern.columns.size(), 1);
  level.longest_row = longest_sparse_row(pattern);
  return aggregate(pattern, level, kThreshold);
}

/// Plans Tᵀ·G·T, where T has a 1 for each node in the column of its aggregate.
std::unique_ptr<GalerkinProduct> plan_contraction(const NodePattern& fine,
                                                  const Aggregates& aggregates) {
  Device& device = fine.device();
  const Index rows = fine.layout.rows;
  Buffer<Index> offsets(device, rows + 1);
  for_each(device, rows, ListAggregates{aggregates.numbers.data(), offsets.data(), nullptr});
  Buffer<Index> columns(device, counts_to_offsets(device, offsets));
  if (columns.size() > 0)
    for_each(device, rows,
             ListAggregates{aggregates.numbers.data(), offsets.data(), columns.data()});
  Halo halo(fine.runtime(), aggregates.nodes,
            Buffer<Count>::copy_of(device, aggregates.ghosts.data(), aggregates.ghosts.size()));
  return GalerkinProduct::plan(
      fine, NodePattern::owning(fine.rows, std::move(halo), std::move(offsets), std::move(columns)),
      fine.total_entries());
}

Buffer<Count> parts_by_scotch(const WeightedGraph& graph) {
  const NodePattern& pattern = graph.pattern;
  Device& device = pattern.device();
  HostCommunicator& comm = pattern.runtime().comm();
  const NodeLayout& layout = pattern.layout;
  const auto offsets = Buffer<Index>::copy_of(device, layout.offsets, layout.rows + 1).to_host();
  const auto columns = Buffer<Index>::copy_of(device, layout.columns, layout.entries).to_host();
  const std::vector<double> values = graph.values.to_host();
  const std::vector<Count> ghosts = pattern.columns.ghosts().to_host();
  Numbering numbering = pattern.columns.numbering();
  numbering.ghosts = ghosts.data();
  std::vector<double> weights(layout.rows);
  std::vector<Edge> edges;
  for (Index node = 0; node < layout.rows; ++node) {
    for (Index entry = offsets[node]; entry < offsets[node + 1]; ++entry) {
      weights[node] -= values[entry];
      if (columns[entry] != node)
        edges.push_back({numbering.global(node), numbering.global(columns[entry]), -values[entry]});
    }
  }
  std::vector<Count> parts(layout.rows, comm.rank());
  if constexpr (kScotchBuilt) {
    if (comm.any(!edges.empty())) parts = partition_graph(comm, pattern.rows, weights, edges);
  }
  return Buffer<Count>::from_host(device, parts);
}

/// `parts` is an array over the halo.
void smooth(const NodePattern& pattern, const Aggregates& aggregates, Buffer<Count>& parts) {
  constexpr int kRounds = 12;
  Device& device = pattern.device();
  HostCommunicator& comm = pattern.runtime().comm();
  const NodeLayout& layout = pattern.layout;
  const double slack = 0.01 * static_cast<double>(pattern.rows.total()) / comm.size();
  std::vector<double> surpluses(comm.size());
  Buffer<Count> next(device, parts.size());
  Buffer<Index> gains(device, comm.size());
  for (int round = 0; round < kRounds; ++round) {
    const auto known = Buffer<double>::from_host(device, surpluses);
    gains.zero();
    for_each_group(
        device, layout.rows, lanes_for_graph(layout, layout.rows),
        PropagateParts{{layout, aggregates.strengths.data(), longest_sparse_row(pattern)},
                       round * pattern.rows.total() + pattern.rows.first(comm.rank()),
                       parts.data(),
                       known.data(),
                       slack,
                       next.data(),
                       gains.data()});
    const std::vector<Index> own_gains = gains.to_host();
    std::vector<double> all_gains(own_gains.begin(), own_gains.end());
    comm.sum_each(all_gains);
    std::ranges::transform(surpluses, all_gains, surpluses.begin(), std::plus());
    // In a graph with no good cut, the largest part would soon swallow the others.
    if (std::ranges::max(surpluses) > 4 * slack) return;
    pattern.columns.fill(next.data());
    std::swap(parts, next);
  }
}

/// The part of each own node, or −1 for one that is connected to none or to very many.
// NOLINTNEXTLINE(misc-no-recursion): each level has at most 3/4 of the nodes of the one above.
Buffer<Count> parts_of(WeightedGraph graph) {
  // PT-Scotch's time grows with these, and its choice of cuts narrows with fewer.
  constexpr Count kMostNodesPerRank = 4096;
  const NodePattern& fine = graph.pattern;
  Device& device = fine.device();
  if (fine.rows.total() <= kMostNodesPerRank * fine.rows.ranks()) return parts_by_scotch(graph);
  const Aggregates aggregates = aggregates_of(graph);
  const std::unique_ptr<GalerkinProduct> contraction =
      4 * aggregates.nodes.total() <= 3 * fine.rows.total() ? plan_contraction(fine, aggregates)
                                                            : nullptr;
  if (!contraction) return parts_by_scotch(graph);

  const NodePattern& members = contraction->prolongator();
  Buffer<double> coarse_values = contraction->coarse_values<double>(
      graph.values.data(), {filled(device, members.layout.entries, 1),
                            filled(device, contraction->restriction().layout.entries, 1)});
  graph.values = {};
  const Buffer<Count> coarse = parts_of({contraction->coarse(), std::move(coarse_values)});
  Buffer<Count> parts(device, fine.columns.size());
  for_each(device, parts.size(),
           InheritParts{aggregates.numbers.data(), members.columns.extend(coarse.data()).data,
                        parts.data()});
  smooth(fine, aggregates, parts);
  return parts;
}

Buffer<Index> parts_of_rows(const NodePattern& nodes, Padding padding, const Partition& rows) {
  Runtime& runtime = nodes.runtime();
  Device& device = nodes.device();
  const int rank = runtime.comm().rank();
  const NodePattern graph{
      nodes.rows, nodes.columns.copy(), {nodes.layout, nodes.layout.entries}, {}, {}};
  const Buffer<Count> found = parts_of({graph, filled(device, graph.layout.entries, -1)});

  // A node that lies on several ranks goes where its first row goes.
  const auto part_at = [&](Index node) {
    const Count part = graph.layout.rows > 0 ? found.to_host(node, 1).front() : -1;
    return part >= 0 ? static_cast<Index>(part) : rank;
  };
  const std::vector<Index> last_parts = runtime.comm().gather_all(part_at(graph.layout.rows - 1));
  const Index first_part =
      padding.before > 0 ? last_parts[rows.owner(rows.first(rank) - padding.before)] : part_at(0);
  Buffer<Index> parts(device, padding.rows);
  for_each(
      device, padding.rows,
      GivePartsToRows{padding, nodes.layout.height, found.data(), first_part, rank, parts.data()});
  return parts;
}

}  // namespace

bool can_partition_graphs() {
  if constexpr (kScotchBuilt) return has_own_scotch();
  return false;
}

template <class T>
Buffer<Index> multilevel_parts(const DistMatrix<T>& matrix, int node_size) {
  const NodeRows<T> nodes(matrix, node_size);
  return parts_of_rows(nodes.pattern(), nodes.padding(), matrix.rows);
}

#define STRAKE_INSTANTIATE(T) template Buffer<Index> multilevel_parts(const DistMatrix<T>&, int);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
