#pragma once

#include <vector>

#include "core/graphs/graph.hpp"

namespace strake::detail {

struct Dissection {
  std::vector<Index> order;  ///< The row that is eliminated at each step.
  /// The rows in each node of the top of the separator tree, which is complete and binary: first
  /// the leaves from left to right, then each level above them, and last the root. `order` follows
  /// the tree's postorder. A node may have no rows.
  std::vector<Index> sizes;
};

/// A nested dissection of A + Aᵀ, which does not depend on the number of threads. `sizes` has
/// 2^levels − 1 elements. A build without Scotch gives the minimum degree order, and no sizes.
Dissection nested_dissection(const HostPattern& a, int levels, int threads);
/// The same from graph_of(a).
Dissection nested_dissection(const Graph& graph, int levels, int threads);

}  // namespace strake::detail
