#pragma once

#include <span>

#include "core/graphs/graph.hpp"

namespace strake::detail {

/// The size of a Cholesky factor L. An LU with the same pattern has about twice of each.
struct FactorCounts {
  Count entries = 0;      ///< With the diagonal.
  double operations = 0;  ///< The sum of the squares of the columns' lengths.
  Index height = 0;       ///< The most pivots on a path up the elimination tree.
};

/// Counts the factor of a matrix with this graph, in about the time that it takes to read the
/// graph. `order` lists the vertices as they are eliminated. Their weights are ignored.
FactorCounts count_fill(const Graph& graph, std::span<const Index> order);

}  // namespace strake::detail
