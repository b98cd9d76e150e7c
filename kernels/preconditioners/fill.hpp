// Kernels for the symbolic phase of ILU(k); core/preconditioners/fill.hpp defines the levels of
// fill. They list entries as coordinates, which are then sorted. A pattern's values are the levels
// of its entries.
#pragma once

#include "kernels/formats/layouts.hpp"
#include "kernels/sparse/selection.hpp"

namespace strake::detail {

struct Coordinates {
  Index* rows;
  Index* columns;
  Index* levels;

  STRAKE_HD void set(Count slot, Index row, Index column, Index level) const {
    rows[slot] = row;
    columns[slot] = column;
    levels[slot] = level;
  }
};

/// Lists each off-diagonal entry in the slot of the same number. With `symmetrises` it reads only
/// the lower triangle, and lists the transposed entries after all the others.
struct ListOffDiagonal {
  const Index* columns;
  Index entries;
  const Index* positions;  ///< Each row's position in the new order, or null for no reordering.
  bool symmetrises;
  Coordinates list;

  STRAKE_HD void operator()(Index row, Index entry) const {
    const Index column = columns[entry];
    const bool is_kept = symmetrises ? column < row : column != row;
    const auto place = [&](Index i) {
      return !is_kept ? kPadding : (positions != nullptr ? positions[i] : i);
    };
    list.set(entry, place(row), place(column), 0);
    if (symmetrises) list.set(Count{entries} + entry, place(column), place(row), 0);
  }
};

struct ListDiagonal {
  Count first_slot;
  Coordinates list;

  STRAKE_HD void operator()(Count row) const {
    list.set(first_slot + row, static_cast<Index>(row), static_cast<Index>(row), 0);
  }
};

/// Eliminating entry (i, k) with row k creates (i, j) for each j > k in that row, at the level
/// level(i, k) + level(k, j) + 1.
struct Elimination {
  CsrView<Index> pattern;

  [[nodiscard]] STRAKE_HD Index first_beyond_diagonal(Index k) const {
    return first_at_least(pattern.columns, pattern.offsets[k], pattern.offsets[k + 1], k + 1);
  }
  /// Calls found(j) for each new entry (row, j) of that level which eliminating `entry` creates.
  template <class Found>
  STRAKE_HD void each_new(Index row, Index entry, Index level, Found found) const {
    const Index k = pattern.columns[entry];
    if (k >= row) return;
    for (Index e = first_beyond_diagonal(k); e < pattern.offsets[k + 1]; ++e) {
      if (pattern.values[entry] + pattern.values[e] + 1 == level &&
          pattern.pattern().find(row, pattern.columns[e]) < 0)
        found(pattern.columns[e]);
    }
  }
};

/// Counts the pairs of entries (i, k) and (k, j), which bounds the fill of the next level.
struct CountEliminations {
  static constexpr int kSums = 1;
  Elimination elimination;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    const CsrView<Index>& pattern = elimination.pattern;
    for (Index e = pattern.offsets[row]; pattern.columns[e] < row; ++e) {
      const Index k = pattern.columns[e];
      sums[0] += pattern.offsets[k + 1] - elimination.first_beyond_diagonal(k);
    }
  }
};

/// Counts the fill that each entry creates, plus one for the entry itself.
struct CountFill {
  Elimination elimination;
  Index level;
  Index* counts;

  STRAKE_HD void operator()(Index row, Index entry) const {
    Index count = 1;
    elimination.each_new(row, entry, level, [&](Index /*column*/) { ++count; });
    counts[entry] = count;
  }
};

struct ListFill {
  Elimination elimination;
  Index level;
  const Index* first_slots;
  Coordinates list;

  STRAKE_HD void operator()(Index row, Index entry) const {
    Index slot = first_slots[entry];
    list.set(slot++, row, elimination.pattern.columns[entry], elimination.pattern.values[entry]);
    elimination.each_new(row, entry, level,
                         [&](Index column) { list.set(slot++, row, column, level); });
  }
};

/// Copies the selected entries and their levels. The values of `sorted` are slots in the list of
/// coordinates.
struct KeepSelected {
  CsrView<Index> sorted;
  SelectionView selected;
  const Index* listed_levels;
  Index* columns;
  Index* levels;

  STRAKE_HD void operator()(Count i) const {
    const auto entry = static_cast<Index>(i);
    if (!selected.has(entry)) return;
    columns[selected.before(entry)] = sorted.columns[entry];
    levels[selected.before(entry)] = listed_levels[sorted.values[entry]];
  }
};

struct InvertOrder {
  const Index* order;
  Index* positions;

  STRAKE_HD void operator()(Count position) const {
    positions[order[position]] = static_cast<Index>(position);
  }
};

}  // namespace strake::detail
