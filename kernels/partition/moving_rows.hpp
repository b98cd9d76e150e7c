// Kernels that send the rows of a matrix to new owners; see dist/partition/repartition.hpp.
#pragma once

#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// The rows have been sorted by their part, which is the rank that they go to.
struct NumberMovedRows {
  const Index* sorted_parts;
  const Index* sorted_rows;
  const Count* shifts;  ///< For each part, from a place in the sorted rows to the new number.
  Count* numbers;
  Index* places;

  STRAKE_HD void operator()(Count i) const {
    numbers[sorted_rows[i]] = shifts[sorted_parts[i]] + i;
    places[sorted_rows[i]] = static_cast<Index>(i);
  }
};

/// An entry of a row that moves.
struct MovedEntry {
  bool was_local;
  Index source;  ///< In the block that it comes from.
  Index row;     ///< As its new owner numbers it.
  bool is_local;
  Count column;  ///< As its new owner numbers it if it is local there, and otherwise global.
};

struct MovedRows {
  const Index* sorted_rows;
  CsrPattern local;
  CsrPattern halo;
  const Index* halo_row_ids;
  Index ghosts_below;    ///< Those that come before the own rows.
  const Count* numbers;  ///< The new global number of each own row, and then of each ghost.
  const Count* starts;   ///< Of the new partition.
  int ranks;

  /// Visits the i-th sorted row's entries by their old global columns. A rank numbers its new rows
  /// in their old order, so the local columns still ascend.
  template <class Visit>
  STRAKE_HD void each_entry(Count i, Visit visit) const {
    const Index row = sorted_rows[i];
    const Index after = first_at_least(starts, 0, ranks + 1, numbers[row] + 1);
    const Count first = starts[after - 1];
    const Count end = starts[after];
    const auto new_row = static_cast<Index>(numbers[row] - first);
    const auto take = [&](bool was_local, Index entry, Count number) {
      const bool is_local = number >= first && number < end;
      visit(MovedEntry{was_local, entry, new_row, is_local, is_local ? number - first : number});
    };
    const Index stored = first_at_least(halo_row_ids, 0, halo.rows, row);
    Index ghost = halo.offsets[stored];
    const Index ghost_end =
        stored < halo.rows && halo_row_ids[stored] == row ? halo.offsets[stored + 1] : ghost;
    for (; ghost < ghost_end && halo.columns[ghost] < ghosts_below; ++ghost)
      take(false, ghost, numbers[local.rows + halo.columns[ghost]]);
    for (Index entry = local.offsets[row]; entry < local.offsets[row + 1]; ++entry)
      take(true, entry, numbers[local.columns[entry]]);
    for (; ghost < ghost_end; ++ghost)
      take(false, ghost, numbers[local.rows + halo.columns[ghost]]);
  }
};

struct CountMovedEntries {
  MovedRows rows;
  Index* local_counts;
  Index* halo_counts;

  STRAKE_HD void operator()(Count i) const {
    Index local = 0;
    Index halo = 0;
    rows.each_entry(i, [&](MovedEntry entry) { ++(entry.is_local ? local : halo); });
    local_counts[i] = local;
    halo_counts[i] = halo;
  }
};

/// Packs the entries as their new owner will store them, in a local and a halo block.
template <class T>
struct PackMovedEntries {
  MovedRows rows;
  const Index* local_offsets;
  const Index* halo_offsets;
  const T* given_local;  ///< A null pointer stands for zeros, here and in the next.
  const T* given_halo;
  T* local_values;
  T* halo_values;
  Index* local_columns;  ///< These three are null if only the values are wanted.
  Count* halo_columns;
  Index* halo_rows;

  STRAKE_HD void operator()(Count i) const {
    Index local = local_offsets[i];
    Index halo = halo_offsets[i];
    rows.each_entry(i, [&](MovedEntry entry) {
      const T* given = entry.was_local ? given_local : given_halo;
      const T value = given != nullptr ? given[entry.source] : T{};
      if (entry.is_local) {
        if (local_columns != nullptr) local_columns[local] = static_cast<Index>(entry.column);
        local_values[local++] = value;
      } else {
        if (halo_columns != nullptr) halo_columns[halo] = entry.column;
        if (halo_rows != nullptr) halo_rows[halo] = entry.row;
        halo_values[halo++] = value;
      }
    });
  }
};

template <class T>
struct CountNonzeros {
  static constexpr int kSums = 1;
  const T* values;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    sums[0] += values[i] == T{} ? 0 : 1;
  }
};

}  // namespace strake::detail
