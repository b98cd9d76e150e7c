// Kernels that move elements and rows between ranks, and number the columns that come with them.
#pragma once

#include <cstdint>

#include "kernels/amg/nodes.hpp"

namespace strake::detail {

/// Gathers elements of any type, as so many words each.
struct GatherWords {
  const Index* indices;
  Index words;
  const std::uint32_t* elements;
  std::uint32_t* gathered;

  STRAKE_HD void operator()(Count i) const {
    const auto word = static_cast<Index>(i);
    gathered[word] = elements[Count{indices[word / words]} * words + word % words];
  }
};

/// A rank's own nodes, and then its ghosts. A negative node is none.
struct Numbering {
  Count first;
  Index own;
  const Count* ghosts;  ///< Ascending.
  Index ghost_count;

  [[nodiscard]] STRAKE_HD bool is_foreign(Count node) const {
    return node >= 0 && (node < first || node >= first + own);
  }
  [[nodiscard]] STRAKE_HD Count global(Index node) const {
    return node < own ? first + node : ghosts[node - own];
  }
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

/// `places` are the offsets that some marks have become.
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

/// For two numberings with the same own nodes.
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

struct MarkUsedGhosts {
  Index own;
  const Index* columns;
  Index* marks;

  STRAKE_HD void operator()(Count entry) const {
    if (columns[entry] >= own) marks[columns[entry] - own] = 1;
  }
};

/// The rows that a rank lends, end to end.
struct LentRows {
  const Index* rows;
  const Index* offsets;
};

struct LendColumns {
  LentRows lent;
  CsrPattern pattern;
  Numbering numbering;
  Count* columns;

  template <class Group>
  STRAKE_HD void operator()(Index i, Group group) const {
    const Index* source = pattern.columns + pattern.offsets[lent.rows[i]];
    for (Index k = group.lane(); k < lent.offsets[i + 1] - lent.offsets[i]; k += group.lanes())
      columns[lent.offsets[i] + k] = numbering.global(source[k]);
  }
};

template <class W>
struct LendValues {
  LentRows lent;
  const Index* offsets;
  int block_size;
  const W* values;
  W* lent_values;

  template <class Group>
  STRAKE_HD void operator()(Index i, Group group) const {
    const Index source = offsets[lent.rows[i]] * block_size;
    const Index first = lent.offsets[i] * block_size;
    for (Index k = group.lane(); k < lent.offsets[i + 1] * block_size - first; k += group.lanes())
      lent_values[first + k] = values[source + k];
  }
};

}  // namespace strake::detail
