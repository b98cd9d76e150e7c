// A rank's local numbering of a distributed index set, and kernels that convert to it. The rank's
// own nodes come first, and its ghosts, which other ranks own, follow in ascending order.
#pragma once

#include "kernels/sparse/nodes.hpp"

namespace strake::detail {

/// Converts between global and local numbers. A negative number stands for no node.
struct Numbering {
  Count first;  ///< The global number of the first own node.
  Index own;
  const Count* ghosts;  ///< Global and ascending.
  Index ghost_count;

  [[nodiscard]] STRAKE_HD Index size() const { return own + ghost_count; }
  [[nodiscard]] STRAKE_HD bool is_foreign(Count node) const {
    return node >= 0 && (node < first || node >= first + own);
  }
  [[nodiscard]] STRAKE_HD Count global(Index node) const {
    return node < own ? first + node : ghosts[node - own];
  }
  /// A foreign node must be one of the ghosts.
  [[nodiscard]] STRAKE_HD Index local(Count node) const {
    if (is_foreign(node)) return own + first_at_least(ghosts, 0, ghost_count, node);
    return node < 0 ? -1 : static_cast<Index>(node - first);
  }
};

struct MarkForeign {
  Numbering numbering;
  const Count* nodes;
  Index* marks;

  STRAKE_HD void operator()(Count i) const { marks[i] = numbering.is_foreign(nodes[i]) ? 1 : 0; }
};

/// Compacts the marked nodes. `places` is the exclusive prefix sum of the marks.
struct KeepMarked {
  const Index* places;
  const Count* nodes;
  Count* kept;

  STRAKE_HD void operator()(Count i) const {
    if (places[i + 1] > places[i]) kept[places[i]] = nodes[i];
  }
};

struct NumberLocally {
  Numbering numbering;
  const Count* nodes;
  Index* numbers;

  STRAKE_HD void operator()(Count i) const { numbers[i] = numbering.local(nodes[i]); }
};

/// Converts between two numberings that differ only in their ghosts.
struct Renumber {
  Numbering from;
  Numbering to;
  const Index* nodes;
  Index* numbers;

  STRAKE_HD void operator()(Count i) const {
    const Index node = nodes[i];
    numbers[i] = node < from.own ? node : to.local(from.global(node));
  }
};

/// Counts each key from the last of the ascending `starts` that is not above it.
struct CountFromStarts {
  const Count* starts;
  Index start_count;
  const Count* keys;
  Index* places;

  STRAKE_HD void operator()(Count i) const {
    places[i] = static_cast<Index>(keys[i] -
                                   starts[first_at_least(starts, 0, start_count, keys[i] + 1) - 1]);
  }
};

struct AddStart {
  Count start;
  const Index* places;
  Count* numbers;

  STRAKE_HD void operator()(Count i) const { numbers[i] = start + places[i]; }
};

struct MarkUsedGhosts {
  Index own;
  const Index* columns;
  Index* marks;

  STRAKE_HD void operator()(Count entry) const {
    if (columns[entry] >= own) marks[columns[entry] - own] = 1;
  }
};

}  // namespace strake::detail
