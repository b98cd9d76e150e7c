#include "dist/amg/aggregation.hpp"

#include "kernels/primitives.hpp"
#include "kernels/trace_range.hpp"

namespace strake::detail {
namespace {

/// Decides every node's state, which leaves the roots as a distance-2 maximal independent set.
void select_roots(const NodePattern& pattern, const StrengthGraph& graph,
                  Buffer<MisState>& states) {
  Device& device = pattern.device();
  HostCommunicator& comm = pattern.runtime().comm();
  const Halo& halo = pattern.columns;
  Buffer<MisState> highest(device, halo.size());
  highest.fill_bytes(1);  // Any undecided state will do as a start.
  std::array<Buffer<Index>, 2> lists{{{device, graph.rows}, {device, graph.rows}}};
  Buffer<Index> counts(device, 2);
  HaloExchange<MisState> exchange(halo, 1, 1, HaloDirections::forward);
  const auto fill_ghosts = [&](Buffer<MisState>& values) {
    exchange.start({values.data()});
    exchange.finish({values.data() + halo.own()});
  };
  comm.check_errors();

  // A round too many changes nothing, and costs less than a wait for the device.
  constexpr int kRoundsPerCheck = 4;
  fill_ghosts(states);
  const Index* nodes = nullptr;
  Index count = graph.rows;
  for (int check = 0;; ++check) {
    const GroupShape shape = lanes_for_graph(pattern.layout, count);
    for (int round = 0; round < kRoundsPerCheck; ++round) {
      for_each_group(device, count, shape,
                     PropagateStates{graph, nodes, states.data(), highest.data()});
      fill_ghosts(highest);
      for_each_group(device, count, shape,
                     SelectRoots{graph, nodes, highest.data(), states.data()});
      fill_ghosts(states);
    }
    Index* open = lists[check % 2].data();
    counts.zero();
    for_each(device, count,
             ListOpenNodes{nodes, states.data(), highest.data(), open, counts.data()});
    const std::vector<Index> found = counts.to_host();
    // The rounds grow with the logarithm of the nodes, so a large level need not ask so soon.
    const bool is_early =
        comm.size() > 1 && check < 2 && pattern.rows.total() > Count{128} << 5 * check;
    if (!is_early && !comm.any(found[1] > 0)) return;
    nodes = open;
    count = found[0];
  }
}

/// Returns the global number of each root's aggregate, and −1 for any other node. `roots` gets the
/// range of numbers of each rank.
Buffer<Count> number_roots(const NodePattern& pattern, const StrengthGraph& graph,
                           const Buffer<MisState>& states, Partition& roots) {
  Device& device = pattern.device();
  HostCommunicator& comm = pattern.runtime().comm();
  Buffer<Index> places(device, graph.rows + 1);
  for_each(device, graph.rows, MarkRoots{graph, states.data(), places.data()});
  roots = Partition::from_sizes(comm.gather_all(Count{counts_to_offsets(device, places)}));
  Buffer<Count> aggregates(device, pattern.columns.size());
  for_each(device, graph.rows,
           NumberRoots{places.data(), roots.first(comm.rank()), aggregates.data()});
  pattern.columns.fill(aggregates.data());
  return aggregates;
}

/// Moves a small level onto every n-th rank, and keeps the order of its nodes.
Partition on_fewer_ranks(const Partition& nodes, int node_size, Backend backend) {
  // With fewer rows, a rank's share of a product would be small beside the latency of an exchange.
  const Count fewest_rows = backend == Backend::cpu ? 2048 : 32768;
  const Count active = std::max<Count>(nodes.total() * node_size / fewest_rows, 1);
  const Count stride = ceil_div(nodes.ranks(), active);
  std::vector<Count> sizes(nodes.ranks());
  for (int rank = 0; rank < nodes.ranks(); ++rank)
    sizes[rank / stride * stride] += nodes.size(rank);
  return Partition::from_sizes(sizes);
}

}  // namespace

template <class W>
Aggregates aggregate(const NodePattern& pattern, const ScaledLevel<W>& level, double threshold) {
  const TraceRange range("aggregation");
  Device& device = pattern.device();
  const NodeLayout& layout = pattern.layout;
  const Halo& halo = pattern.columns;
  NodeSeeds seeds{halo.numbering().first, nullptr};
  Buffer<Index> free_places;
  if (level.fixed) {
    HostCommunicator& comm = pattern.runtime().comm();
    free_places = {device, layout.rows + 1};
    for_each(device, layout.rows,
             MarkFreeNodes{level.scales.data(), layout.width, free_places.data()});
    const Count free = counts_to_offsets(device, free_places);
    seeds = {Partition::from_sizes(comm.gather_all(free)).first(comm.rank()), free_places.data()};
  }
  Aggregates found{.strengths = {device, layout.entries}, .nodes = halo.owners()};
  found.strengths.zero();
  const StrengthGraph graph{layout, found.strengths.data(), level.longest_row};

  Buffer<MisState> states(device, halo.size());
  pattern.each_row(
      FindStrongConnections<W>{layout, level.values.data, level.adjoint_values.data(),
                               level.scales.data(), level.has_phases(), threshold,
                               level.longest_row, seeds, found.strengths.data(), states.data()},
      layout.width == 1 ? 8 : 4);
  select_roots(pattern, graph, states);
  Buffer<Count> aggregates = number_roots(pattern, graph, states, found.nodes);

  found.parents = {device, level.has_phases() ? layout.rows : 0};
  found.parents.fill_bytes(0xff);
  Buffer<Count> joined(device, halo.size());
  const auto join = [&]<bool IsSecondPass>() {
    for_each_group(device, layout.rows, lanes_for_graph(layout, layout.rows),
                   JoinAggregates<IsSecondPass>{graph, halo.numbering(), seeds, aggregates.data(),
                                                joined.data(), found.parents.data()});
    halo.fill(joined.data());
    std::swap(aggregates, joined);
  };
  join.template operator()<false>();
  join.template operator()<true>();

  found.nodes = on_fewer_ranks(found.nodes, level.mode_count, device.backend());
  const int rank = pattern.runtime().comm().rank();
  Numbering& numbering = found.numbering;
  numbering = {found.nodes.first(rank), static_cast<Index>(found.nodes.size(rank)), nullptr, 0};
  if (numbering.own < found.nodes.total())
    found.ghosts = foreign_among(device, numbering, aggregates);
  numbering.ghosts = found.ghosts.data();
  numbering.ghost_count = static_cast<Index>(found.ghosts.size());
  found.numbers = {device, halo.size()};
  for_each(device, halo.size(), NumberLocally{numbering, aggregates.data(), found.numbers.data()});
  return found;
}

#define STRAKE_INSTANTIATE(W) \
  template Aggregates aggregate(const NodePattern&, const ScaledLevel<W>&, double);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
