// Aggregation by a distance-2 maximal independent set (MIS-2) of the strength graph.
//
// The set's nodes are the roots: no two are within two strong connections of each other, and every
// other node is within two of a root. Each node gets a priority from a hash of its global number.
// In each round, an undecided node becomes a root if its priority is the highest within distance 2,
// and is excluded if a root is that near. The neighbours of a root then join its aggregate, and the
// remaining nodes join the aggregate to which they are most strongly connected.
//
// Aggregates cross ranks, and do not depend on the partition.
//
// Source: "Parallel, portable algorithms for distance-2 maximal independent set and graph
// coarsening", arXiv:2204.02934, for a deterministic MIS-2 as the seeds of aggregation.
#pragma once

#include "dist/amg/scaling.hpp"
#include "kernels/amg/aggregation.hpp"

namespace strake::detail {

struct Aggregates {
  Buffer<Strength> strengths;  ///< One for each entry of the level.
  Partition nodes;             ///< The aggregates' owners, which are fewer ranks if they are few.
  Buffer<Count> ghosts = {};   ///< The aggregates that occur on this rank, but belong to another.
  /// The aggregate of each node over the halo, in `numbering`. It is negative for none.
  Buffer<Index> numbers = {};
  Buffer<Index> parents = {};  ///< Only on a phase-scaled level; see JoinAggregates.
  Numbering numbering = {};
  bool are_all_weak = false;  ///< Whether the strengths have been zeroed to prevent fill.
};

/// The graph kernels do little for each entry, so a lane takes twice the usual number, unless
/// the `nodes` to work on are too few to fill a GPU.
inline GroupShape lanes_for_graph(const NodeLayout& layout, Index nodes) {
  const auto taking = [&](Count entries) {
    return GroupShape::sharing(layout.entries, layout.rows, entries).lanes;
  };
  return {std::clamp(GroupShape::filling_gpu(nodes).lanes, taking(8), taking(2))};
}

/// Collective. A connection is strong if it is above `threshold` times the strongest of its row.
template <class W>
Aggregates aggregate(const NodePattern& pattern, const ScaledLevel<W>& level, double threshold);

}  // namespace strake::detail
