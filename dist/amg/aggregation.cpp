#include "dist/amg/aggregation.hpp"

#include "kernels/primitives.hpp"
#include "kernels/trace_range.hpp"

namespace strake::detail {
namespace {

GroupShape lanes_for_links(const NodeLayout& layout) {
  return GroupShape::sharing(layout.entries, layout.rows, 8);
}

/// Finds a maximal set of nodes that are more than two strong links apart.
void elect_roots(const NodePattern& pattern, const StrongLinks& links,
                 Buffer<Standing>& standings) {
  Device& device = pattern.device();
  HostCommunicator& comm = pattern.runtime().comm();
  const Halo& halo = pattern.columns;
  Buffer<Standing> best(device, halo.size());
  best.fill_bytes(1);
  Buffer<Index> last_open_round(device, 1);
  last_open_round.zero();
  const Refill refill_standings(halo, standings.data(), sizeof(Standing));
  const Refill refill_best(halo, best.data(), sizeof(Standing));
  comm.check_errors();

  // A round too many changes nothing, and costs less than a look from the host.
  constexpr Index kRoundsPerLook = 3;
  const GroupShape shape = lanes_for_links(pattern.layout);
  refill_standings();
  Index round = 0;
  do {
    for (const Index look = round + kRoundsPerLook; round < look;) {
      for_each_group(device, links.rows, shape,
                     SpreadStandings{links, standings.data(), best.data()});
      refill_best();
      for_each_group(
          device, links.rows, shape,
          ElectRoots{links, best.data(), standings.data(), ++round, last_open_round.data()});
      refill_standings();
    }
  } while (comm.any(last_open_round.to_host().front() == round));
}

/// The global aggregate of each root, and −1 elsewhere. `roots` gets the numbers that each rank
/// has.
Buffer<Count> number_roots(const NodePattern& pattern, const StrongLinks& links,
                           const Buffer<Standing>& standings, Partition& roots) {
  Device& device = pattern.device();
  HostCommunicator& comm = pattern.runtime().comm();
  Buffer<Index> places(device, links.rows + 1);
  for_each(device, links.rows, MarkRoots{links, standings.data(), places.data()});
  roots = Partition::from_sizes(comm.gather_all(Count{counts_to_offsets(device, places)}));
  Buffer<Count> aggregates(device, pattern.columns.size());
  for_each(device, links.rows,
           NumberRoots{places.data(), roots.first(comm.rank()), aggregates.data()});
  pattern.columns.fill(aggregates.data());
  return aggregates;
}

/// Deals the nodes of ranks with few of them to every n-th rank, in the same order.
Partition on_fewer_ranks(const Partition& nodes, int node_size) {
  constexpr Count kFewestRowsPerRank = 2048;
  const Count busy = std::max<Count>(nodes.total() * node_size / kFewestRowsPerRank, 1);
  const Count stride = ceil_div(nodes.ranks(), busy);
  std::vector<Count> sizes(nodes.ranks());
  for (int rank = 0; rank < nodes.ranks(); ++rank)
    sizes[rank / stride * stride] += nodes.size(rank);
  return Partition::from_sizes(sizes);
}

}  // namespace

template <class W>
Aggregates aggregate(const NodePattern& pattern, const BalancedLevel<W>& level, double threshold) {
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
  Aggregates found{{device, layout.entries}, halo.nodes(), {}, {}, {}, {}};
  const StrongLinks links{layout, found.strengths.data()};

  Buffer<Standing> standings(device, halo.size());
  pattern.each_row(FindStrongLinks<W>{
      layout, level.values.data, level.mirrored.data(), level.scales.data(), level.twists(),
      threshold, level.longest_row, seeds, found.strengths.data(), standings.data()});
  elect_roots(pattern, links, standings);
  Buffer<Count> aggregates = number_roots(pattern, links, standings, found.nodes);

  found.parents = {device, level.twists() ? layout.rows : 0};
  found.parents.fill_bytes(0xff);
  Buffer<Count> joined(device, halo.size());
  for (const bool is_second_ring : {false, true}) {
    for_each_group(device, layout.rows, lanes_for_links(layout),
                   JoinAggregates{links, halo.numbering(), seeds, is_second_ring, aggregates.data(),
                                  joined.data(), found.parents.data()});
    halo.fill(joined.data());
    std::swap(aggregates, joined);
  }

  found.nodes = on_fewer_ranks(found.nodes, level.mode_count);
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
  template Aggregates aggregate(const NodePattern&, const BalancedLevel<W>&, double);
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
