// Kernels that join a rank's local and halo blocks into one matrix of nodes.
#pragma once

#include "kernels/sparse/nodes.hpp"

namespace strake::detail {

/// Where a rank's rows lie among the rows of whole nodes. If a boundary between ranks cuts a node,
/// each rank completes its part of the node with empty rows.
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
  const T* local_remainders;  ///< These are added to the values, unless they are null.
  const T* halo_remainders;
  const Index* ghost_columns;  ///< The new number of each column of the halo block.
  Index* offsets;
  Index* columns;
  Wide<T>* values;

  static STRAKE_HD Wide<T> value_at(const T* rounded, const T* remainders, Index entry) {
    const Wide<T> value = widen(rounded[entry]);
    return remainders != nullptr ? value + widen(remainders[entry]) : value;
  }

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
      values[halo_begin + entry] = value_at(local.values, local_remainders, entry);
    }
    if (stored == halo.rows || halo.row_ids[stored] != row) return;
    for (Index entry = halo_begin + group.lane(); entry < halo.offsets[stored + 1];
         entry += group.lanes()) {
      columns[end + entry] = ghost_columns[halo.columns[entry]];
      values[end + entry] = value_at(halo.values, halo_remainders, entry);
    }
  }
};

/// Copies scalar entries into blocks that they do not fill. The blocks start as zeros.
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

}  // namespace strake::detail
