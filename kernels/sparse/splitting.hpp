// Kernels that split rows with global columns into a local and a halo block.
#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

/// Rows with ascending global columns, of which [first_column, end_column) are local.
struct GlobalPattern {
  const Index* offsets;
  const Count* columns;
  Count first_column;
  Count end_column;
};

struct CountNonlocal {
  GlobalPattern rows;
  Index* counts;
  Index* has_any;

  STRAKE_HD void operator()(Count row) const {
    const Index begin = rows.offsets[row];
    const Index end = rows.offsets[row + 1];
    const Index first_local = first_at_least(rows.columns, begin, end, rows.first_column);
    const Index end_local = first_at_least(rows.columns, first_local, end, rows.end_column);
    counts[row] = (end - begin) - (end_local - first_local);
    has_any[row] = counts[row] > 0 ? 1 : 0;
  }
};

/// Runs over one more than the rows, to write the closing offsets.
template <class T>
struct FillSplit {
  GlobalPattern rows;
  Index row_count;
  const T* values;
  const Index* nonlocal_offsets;
  const Index* halo_row_places;
  Index* local_offsets;
  Index* local_columns;
  T* local_values;  ///< Null if all entries are local, and the values stay where they are.
  Index* halo_offsets;
  Index* halo_row_ids;
  Count* halo_columns;
  T* halo_values;

  STRAKE_HD void operator()(Count row) const {
    Index nonlocal = nonlocal_offsets[row];
    Index local = rows.offsets[row] - nonlocal;
    local_offsets[row] = local;
    if (row == row_count) {
      halo_offsets[halo_row_places[row]] = nonlocal;
      return;
    }
    if (nonlocal_offsets[row + 1] > nonlocal) {
      halo_offsets[halo_row_places[row]] = nonlocal;
      halo_row_ids[halo_row_places[row]] = static_cast<Index>(row);
    }
    const Index end = rows.offsets[row + 1];
    for (Index entry = rows.offsets[row]; entry < end; ++entry) {
      const Count column = rows.columns[entry];
      if (column >= rows.first_column && column < rows.end_column) {
        if (local_values != nullptr) local_values[local] = values[entry];
        local_columns[local++] = static_cast<Index>(column - rows.first_column);
      } else {
        halo_values[nonlocal] = values[entry];
        halo_columns[nonlocal++] = column;
      }
    }
  }
};

/// Finds the position of each key among the ascending `distinct` ones, such as that of a global
/// column in the halo.
struct FindPlaces {
  const Count* distinct;
  Index size;
  const Count* keys;
  Index* places;

  STRAKE_HD void operator()(Count i) const {
    places[i] = first_at_least(distinct, 0, size, keys[i]);
  }
};

}  // namespace strake::detail
