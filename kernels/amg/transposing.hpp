// Kernels that turn a matrix of nodes into its adjoint.
#pragma once

#include "kernels/amg/nodes.hpp"

namespace strake::detail {

/// Counts each row's entries in ghost columns, or, given `offsets`, lists them as
/// owner · rows + row.
struct ListCrossings {
  CsrPattern pattern;
  Index own;
  const Index* owners;  ///< Of the ghosts.
  Index* offsets;
  Count* crossings;

  STRAKE_HD void operator()(Count row) const {
    const Index end = pattern.offsets[row + 1];
    const Index first = first_at_least(pattern.columns, pattern.offsets[row], end, own);
    if (crossings == nullptr) {
      offsets[row] = end - first;
      return;
    }
    for (Index entry = first; entry < end; ++entry) {
      crossings[offsets[row] + entry - first] =
          Count{owners[pattern.columns[entry] - own]} * pattern.rows + row;
    }
  }
};

template <class W>
struct GatherAdjoint {
  NodeLayout adjoint;
  const Index* origins;  ///< Of the adjoint's entries.
  NodeLayout source;
  JoinedValues<W> source_values;
  W* values;

  template <class Group>
  STRAKE_HD void operator()(Index row, Group group) const {
    adjoint.each_value(row, group, [&](NodeValue at) {
      const Index source_row = source.height == 1 ? 0 : adjoint.columns[at.entry];
      values[at.place] =
          conjugate(source_values[source.place(source_row, origins[at.entry], at.c, at.r)]);
    });
  }
};

}  // namespace strake::detail
