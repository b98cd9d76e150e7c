// Kernels that split a matrix of nodes into its local and its ghost columns. Own columns are
// numbered first, so a row's local entries are a prefix of it and its ghost entries the rest.
#pragma once

#include "kernels/sparse/nodes.hpp"

namespace strake::detail {

struct CountGhostEntries {
  CsrPattern pattern;
  Index own;
  Index* counts;

  STRAKE_HD void operator()(Count row) const {
    const Index end = pattern.offsets[row + 1];
    counts[row] = end - first_at_least(pattern.columns, pattern.offsets[row], end, own);
  }
};

struct SubtractOffsets {
  const Index* whole;
  const Index* part;
  Index* rest;

  STRAKE_HD void operator()(Count row) const { rest[row] = whole[row] - part[row]; }
};

/// The local or the ghost entries of every row.
struct RowParts {
  NodeLayout whole;
  NodeLayout part;
  bool is_ghost;

  /// The entry of the whole that an entry of the part stands for.
  [[nodiscard]] STRAKE_HD Index source(Index row, Index entry) const {
    const Index aligned_at = is_ghost ? row + 1 : row;
    return entry - part.offsets[aligned_at] + whole.offsets[aligned_at];
  }
};

struct TakePartColumns {
  RowParts rows;
  Index first_column;
  Index* columns;

  STRAKE_HD void operator()(Index row, Index entry) const {
    columns[entry] = rows.whole.columns[rows.source(row, entry)] - first_column;
  }
};

template <class W>
struct TakePartValues {
  RowParts rows;
  const W* whole_values;
  W* values;

  template <class Group>
  STRAKE_HD void operator()(Index row, Group group) const {
    rows.part.each_value(row, group, [&](NodeValue at) {
      values[at.place] =
          whole_values[rows.whole.place(row, rows.source(row, at.entry), at.r, at.c)];
    });
  }
};

struct MarkNonemptyRows {
  const Index* offsets;
  Index* marks;

  STRAKE_HD void operator()(Count row) const {
    marks[row] = offsets[row + 1] > offsets[row] ? 1 : 0;
  }
};

/// Writes the scalar CSR pattern of a matrix of nodes, all but the closing offset.
struct ExpandNodes {
  NodeLayout nodes;
  const Index* places;  ///< Each row's place among the nonempty ones. Null keeps the empty rows.
  Index* offsets;
  Index* columns;
  Index* row_ids;  ///< Written only if empty rows are left out.

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    if (places != nullptr && nodes.length(node) == 0) return;
    const Index first = (places != nullptr ? places[node] : node) * nodes.height;
    for (int r = group.lane(); r < nodes.height; r += group.lanes()) {
      offsets[first + r] = nodes.place(node, nodes.offsets[node], r, 0);
      if (places != nullptr) row_ids[first + r] = node * nodes.height + r;
    }
    nodes.each_value(node, group, [&](NodeValue at) {
      columns[at.place] = nodes.columns[at.entry] * nodes.width + at.c;
    });
  }
};

}  // namespace strake::detail
