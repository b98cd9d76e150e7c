// Kernels that invert the coarsest level, which is scaled and stored as a dense matrix by row.
#pragma once

#include "kernels/sparse/numbering.hpp"

namespace strake::detail {

/// The pattern of a matrix with every entry. It runs over the entries, and one more.
struct ListFullRows {
  Index length;
  Index entries;
  Index* offsets;
  Index* columns;

  STRAKE_HD void operator()(Count i) const {
    const auto entry = static_cast<Index>(i);
    if (entry % length == 0) offsets[entry / length] = entry;
    if (entry < entries) columns[entry] = entry % length;
  }
};

/// Copies the scaled level into `dense`, whose rows and columns have their global numbers.
template <class W>
struct ScatterDensely {
  NodeLayout matrix;
  JoinedValues<W> values;
  Numbering rows;
  Numbering columns;
  const double* scales;  ///< In the order of `rows`, which has every node.
  Index order;
  W* dense;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const int size = matrix.width;
    matrix.each_value(node, group, [&](NodeValue at) {
      const Count other = columns.global(matrix.columns[at.entry]);
      dense[(rows.global(node) * size + at.r) * order + other * size + at.c] =
          scales[node * size + at.r] * values[at.place] * scales[rows.local(other) * size + at.c];
    });
  }
};

/// For an index i, the pivots that have been chosen in row i and in column i.
struct PivotPlaces {
  Index column;  ///< The column of row i's pivot. It is −1 until there is one.
  Index row;     ///< The row of column i's pivot, likewise.
};

/// A step of Gauss-Jordan elimination. The pivot's column is that of the largest diagonal entry
/// left, which reveals the rank of a semidefinite matrix. Its row is chosen by threshold pivoting.
/// Once only rounding errors are left, the pivots are replaced by 1. The result is then
/// nonsingular, and still solves a singular system if that has a solution.
template <class W>
struct EliminateDensely {
  Index order;
  Index rows_per_group;  ///< Each group finds the pivot for itself.
  const double* noise;   ///< Rounding may have left noise[i]·noise[j] in the entry (i, j).
  const W* before;
  const PivotPlaces* places_before;
  W* after;
  PivotPlaces* places_after;
  Index* null_pivots;

  /// A step is bound by latency, so a GPU's lane loads its share of the default order at once.
  template <class Group>
  static constexpr int kAhead = Group::kIsOnGpu ? 8 : 1;

  struct Pivot {
    Index row;
    Index column;
    bool is_null;
  };

  /// A key that orders entries by magnitude, and prefers the earlier of two equal ones. It is 0 for
  /// an entry that is zero up to rounding, or whose row or column already has a pivot.
  [[nodiscard]] STRAKE_HD std::uint64_t merit(Index row, Index column, double bias = 1) const {
    // With no branch before the loads, those of several calls are in flight together.
    const double size = magnitude(read_only(before + row * order + column));
    const Index taken =
        std::max(read_only(&places_before[row].column), read_only(&places_before[column].row));
    const double least = read_only(noise + row) * read_only(noise + column);
    const auto rounded = static_cast<float>(bias * size);
    std::uint32_t bits = 0;
    memcpy(&bits, &rounded, sizeof(bits));
    const std::uint64_t key =
        std::uint64_t{bits} << 32U | ~static_cast<std::uint32_t>(row * order + column);
    return taken < 0 && size > least ? key : 0;
  }

  /// The largest of value(i) for i in [0, count).
  template <class Group, class Value>
  static STRAKE_HD std::uint64_t best_of(Index count, Group group, Value value) {
    std::uint64_t best = 0;
    for (Index first = group.lane(); first < count; first += kAhead<Group> * group.lanes()) {
      STRAKE_UNROLL
      for (int a = 0; a < kAhead<Group>; ++a)
        best = std::max(best, value(std::min(first + a * group.lanes(), count - 1)));
    }
    return group.max(best);
  }

  template <class Group>
  [[nodiscard]] STRAKE_HD Pivot choose_pivot(Group group) const {
    // The diagonal entry stays the pivot unless another is this many times larger. That keeps a
    // symmetric matrix symmetric, and bounds the multipliers by the same factor.
    constexpr double kDiagonalBias = 10;
    const auto place_of = [](std::uint64_t best) {
      return static_cast<Index>(~static_cast<std::uint32_t>(best));
    };
    std::uint64_t best = best_of(order, group, [&](Index i) { return merit(i, i); });
    if (best > 0) {
      const Index column = place_of(best) % order;
      best = best_of(order, group,
                     [&](Index i) { return merit(i, column, i == column ? kDiagonalBias : 1); });
    } else {
      for (Index row = 0; row < order && best == 0; ++row) {
        if (places_before[row].column < 0)
          best = best_of(order, group, [&](Index j) { return merit(row, j); });
      }
    }
    if (best > 0) return {place_of(best) / order, place_of(best) % order, false};
    const auto first_without = [&](Index PivotPlaces::*place) {
      return order - static_cast<Index>(best_of(order, group, [&](Index i) -> std::uint64_t {
               return places_before[i].*place < 0 ? order - i : 0;
             }));
    };
    return {first_without(&PivotPlaces::column), first_without(&PivotPlaces::row), true};
  }

  /// next = kept·old + factor·pivot_row. A lane loads a few columns before it stores any.
  template <class Group>
  STRAKE_HD void combine_rows(double kept, const W* old, W factor, const W* pivot_row, W* next,
                              Group group) const {
    for (Index first = group.lane(); first < order; first += kAhead<Group> * group.lanes()) {
      std::array<W, kAhead<Group>> sums;
      for (int a = 0; a < kAhead<Group>; ++a) {
        const Index column = std::min(first + a * group.lanes(), order - 1);
        sums[a] = kept * read_only(old + column) + factor * read_only(pivot_row + column);
      }
      for (int a = 0; a < kAhead<Group>; ++a) {
        if (first + a * group.lanes() < order) next[first + a * group.lanes()] = sums[a];
      }
    }
  }

  template <class Group>
  STRAKE_HD void operator()(Index part, Group group) const {
    const Pivot at = choose_pivot(group);
    const W* pivot_row = before + at.row * order;
    const W pivot = at.is_null ? W(1) : pivot_row[at.column];
    if (at.is_null && part == 0 && group.lane() == 0 && noise[at.row] > 0) ++*null_pivots;
    for (Index row = part * rows_per_group; row < std::min((part + 1) * rows_per_group, order);
         ++row) {
      const W* old = before + row * order;
      const W factor = (row == at.row ? W(1) : -old[at.column]) / pivot;
      const double kept = row == at.row ? 0 : 1;
      W* next = after + row * order;
      combine_rows(kept, old, factor, pivot_row, next, group);
      if (group.lane() != at.column % group.lanes()) continue;
      next[at.column] = factor;
      places_after[row] = {row == at.row ? at.column : places_before[row].column,
                           row == at.column ? at.row : places_before[row].row};
    }
  }
};

/// The `noise` of EliminateDensely, in global order: the rounding error that ChooseScales allows,
/// once for each step of the elimination. It is zero for a row of padding.
struct EstimateNoise {
  Index order;
  Numbering rows;
  int size;
  const double* scales;
  const double* masses;
  double* noise;

  STRAKE_HD void operator()(Count i) const {
    const Index own = rows.local(i / size) * size + static_cast<Index>(i % size);
    noise[i] = std::sqrt(16 * kEpsilon<double> * order * masses[own]) * scales[own];
  }
};

/// This rank's rows of the inverse, with their columns in the order of `nodes`. Elimination has
/// left the inverse's row j in the row of column j's pivot, and its columns likewise.
template <class W>
struct TakeDenseRows {
  Numbering nodes;
  int size;
  Index order;
  const W* dense;
  const PivotPlaces* places;
  W* values;

  STRAKE_HD void operator()(Count i) const {
    const Count row = nodes.first * size + static_cast<Index>(i) / order;
    const Index local = static_cast<Index>(i) % order;
    const Count column = nodes.global(local / size) * size + local % size;
    values[i] = dense[places[row].row * order + places[column].column];
  }
};

}  // namespace strake::detail
