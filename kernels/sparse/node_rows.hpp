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
struct JoinOffsets {
  Padding padding;
  const Index* local_offsets;
  CsrPattern halo;
  const Index* halo_row_ids;
  Index* offsets;

  STRAKE_HD void operator()(Count padded_row) const {
    const auto row = static_cast<Index>(
        std::min(std::max<Count>(padded_row - padding.before, 0), Count{padding.rows}));
    offsets[padded_row] =
        local_offsets[row] + halo.offsets[first_at_least(halo_row_ids, 0, halo.rows, row)];
  }
};

/// Copies one block's entries into the joined rows, where the local ones come first.
template <class T>
struct JoinBlock {
  CsrView<T> block;
  const T* remainders;  ///< They are added to the values, unless this is null.
  bool is_local;
  const Index* new_columns;  ///< If it is null, the columns are only moved by `columns_before`.
  Index columns_before;
  Index rows_before;
  const Index* offsets;
  Index* columns;  ///< Either of these two may be null.
  Wide<T>* values;

  struct Entry {
    Wide<T> value;
    Index column;
  };

  [[nodiscard]] STRAKE_HD Entry load(Index entry) const {
    Entry loaded{{}, columns != nullptr ? block.columns[entry] : 0};
    if (values == nullptr) return loaded;
    loaded.value = widen(block.values[entry]);
    if (remainders != nullptr) loaded.value = loaded.value + widen(remainders[entry]);
    return loaded;
  }
  STRAKE_HD void operator()(Index stored, Index entry, Entry loaded) const {
    const Index end = is_local ? 0 : 1;
    const Index place =
        entry - block.offsets[stored + end] + offsets[rows_before + block.row_id(stored) + end];
    if (values != nullptr) values[place] = loaded.value;
    if (columns != nullptr)
      columns[place] =
          new_columns != nullptr ? new_columns[loaded.column] : columns_before + loaded.column;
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
