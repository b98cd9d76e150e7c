// Kernels that turn a rank's two blocks, and the near-null vectors, into multigrid's finest level.
#pragma once

#include "kernels/amg/nodes.hpp"

namespace strake::detail {

/// A rank's rows among those of whole nodes. A node that a boundary cuts is filled with empty rows.
struct Padding {
  Index before;
  Index rows;
  Index padded_rows;

  [[nodiscard]] STRAKE_HD bool is_real(Count padded_row) const {
    return padded_row >= before && padded_row < before + rows;
  }
};

/// Runs over one more than the padded rows, to write the closing offset.
template <class T>
struct JoinBlocks {
  Padding padding;
  CsrView<T> local;
  CsrView<T> halo;
  const Index* ghost_columns;  ///< The new number of each column of the halo block.
  Index* offsets;
  Index* columns;
  Wide<T>* values;

  template <class Group>
  STRAKE_HD void operator()(Index padded_row, Group group) const {
    const Index row = std::min(std::max(padded_row - padding.before, 0), padding.rows);
    const Index stored = first_at_least(halo.row_ids, 0, halo.rows, row);
    const Index halo_begin = halo.offsets[stored];
    if (group.lane() == 0) offsets[padded_row] = local.offsets[row] + halo_begin;
    if (!padding.is_real(padded_row)) return;
    const Index end = local.offsets[row + 1];
    for (Index entry = local.offsets[row] + group.lane(); entry < end; entry += group.lanes()) {
      columns[halo_begin + entry] = local.columns[entry] + padding.before;
      values[halo_begin + entry] = widen(local.values[entry]);
    }
    if (stored == halo.rows || halo.row_ids[stored] != row) return;
    for (Index entry = halo_begin + group.lane(); entry < halo.offsets[stored + 1];
         entry += group.lanes()) {
      columns[end + entry] = ghost_columns[halo.columns[entry]];
      values[end + entry] = widen(halo.values[entry]);
    }
  }
};

/// For blocks that the entries do not fill.
template <class W>
struct ScatterIntoNodes {
  CsrView<W> scalars;
  NodeLayout nodes;
  W* values;

  template <class Group>
  STRAKE_HD void operator()(Index row, Group group) const {
    const int size = nodes.width;
    for (Index entry = scalars.offsets[row] + group.lane(); entry < scalars.offsets[row + 1];
         entry += group.lanes()) {
      const Index column = scalars.columns[entry];
      const Index block = nodes.find(row / size, column / size);
      values[nodes.place(row / size, block, row % size, column % size)] = scalars.values[entry];
    }
  }
};

/// Lays the near-null vectors out by row. With none given, each unknown of a node has its constant.
template <class T>
struct ArrangeModes {
  Padding padding;
  int count;
  const T* given;  ///< By column.
  Wide<T>* modes;

  STRAKE_HD void operator()(Count i) const {
    const Count row = i / count;
    const Count mode = i % count;
    if (!padding.is_real(row)) {
      modes[i] = Wide<T>{};
    } else if (given != nullptr) {
      modes[i] = widen(given[mode * padding.rows + row - padding.before]);
    } else {
      modes[i] = Wide<T>(row % count == mode ? 1 : 0);
    }
  }
};

}  // namespace strake::detail
