// Vertex separators by Scotch, defined only in a build with it.
#pragma once

#include <vector>

#include "core/graphs/graph.hpp"

namespace strake::detail {

/// Where a vertex lies. No edge joins the left to the right.
enum class Side : signed char { separator = -1, left = 0, right = 1 };

/// False if the program has brought another copy of Scotch.
bool has_own_scotch();

bool has_two_sides(const std::vector<Side>& sides);

/// A light vertex separator with sides of similar weight, unless one is empty. Each call has random
/// numbers of its own, so many can run at once.
std::vector<Side> find_separator(const Graph& graph);

}  // namespace strake::detail
