#pragma once

#include "dist/amg/balancing.hpp"
#include "kernels/amg/aggregation.hpp"

namespace strake::detail {

/// A level's nodes in aggregates, which cross ranks and are the same on any partition.
struct Aggregates {
  Buffer<Strength> strengths;
  Partition nodes;        ///< Of the next level, on fewer ranks if it is small.
  Buffer<Count> ghosts;   ///< The aggregates that are named here, but owned elsewhere.
  Buffer<Index> numbers;  ///< Of each own node's and ghost's aggregate; negative for none.
  Buffer<Index> parents;  ///< On a twisted level; see JoinAggregates.
  Numbering numbering;
};

/// Collective. A link is strong if it has more than `threshold` of its row's strongest.
template <class W>
Aggregates aggregate(const NodePattern& pattern, const BalancedLevel<W>& level, double threshold);

}  // namespace strake::detail
