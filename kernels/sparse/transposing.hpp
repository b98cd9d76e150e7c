// Kernels that turn a matrix of nodes into its adjoint.
#pragma once

#include "kernels/sparse/numbering.hpp"

namespace strake::detail {

/// Finds the entries in ghost columns. With null `crossings` it counts each row's into `offsets`.
/// Otherwise it lists each as the key (owner of the column) · rows + row.
struct ListCrossings {
  CsrPattern pattern;
  Numbering columns;
  const Count* starts;  ///< Of each rank's columns.
  int ranks;
  Index* offsets;
  Count* crossings;

  STRAKE_HD void operator()(Count row) const {
    const Index end = pattern.offsets[row + 1];
    const Index first = first_at_least(pattern.columns, pattern.offsets[row], end, columns.own);
    if (crossings == nullptr) {
      offsets[row] = end - first;
      return;
    }
    for (Index entry = first; entry < end; ++entry) {
      const Count owner =
          first_at_least(starts, 0, ranks, columns.global(pattern.columns[entry]) + 1) - 1;
      crossings[offsets[row] + entry - first] = owner * pattern.rows + row;
    }
  }
};

template <class W>
struct GatherAdjoint {
  NodeLayout adjoint;
  const Index* origins;  ///< The source's entry for each entry of the adjoint.
  NodeLayout source;
  JoinedValues<W> source_values;
  bool conjugates;  ///< False for the plain transpose.
  W* values;

  template <class Group>
  STRAKE_HD void operator()(Index row, Group group) const {
    adjoint.each_value(row, group, [&](NodeValue at) {
      const Index source_row = source.height == 1 ? 0 : adjoint.columns[at.entry];
      const W value = source_values[source.place(source_row, origins[at.entry], at.c, at.r)];
      values[at.place] = conjugates ? conjugate(value) : value;
    });
  }
};

}  // namespace strake::detail
