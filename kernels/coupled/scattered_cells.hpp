// Kernels that find a reservoir's cells in any numbering. dist/problem/scattered_cells.cpp explains
// the method.
#pragma once

#include "kernels/atomic.hpp"
#include "kernels/coupled/structure.hpp"
#include "kernels/sparse/numbering.hpp"

namespace strake::detail {

/// Counts the sampled rows that may be a reservoir's. Their terms do not all cancel, as those of
/// steady flow and transport do. Besides their own unknown, they have one that occurs in the
/// equations of all their unknowns on this rank, which is rare in the rows of one scalar field.
template <class T>
struct SampleCellRows {
  static constexpr int kSums = 1;
  static constexpr Count kSamples = SampleComponents<T>::kSamples;
  /// Six unknowns on 7 points, or two on 27, and room for a few more connections.
  static constexpr Index kLongestRow = 64;
  /// A matrix file may keep only five digits.
  static constexpr double kRounding = 1e-4;
  SplitView<T> matrix;
  Count total_rows;

  [[nodiscard]] STRAKE_HD bool is_shared(Count row, Count column) const {
    bool is_in_all = column != matrix.first_column + row;
    for (Index e = matrix.local.offsets[row]; is_in_all && e < matrix.local.offsets[row + 1]; ++e) {
      const Index other = matrix.local.columns[e];
      // An equation that is local to a neighbour, such as a balance of volume, is far shorter.
      if (2 * matrix.length(other) <= matrix.length(row)) continue;
      is_in_all = false;
      if (matrix.length(other) > kLongestRow) break;
      matrix.each_entry(other, [&](Count j, T /*value*/) { is_in_all = is_in_all || j == column; });
    }
    return is_in_all;
  }

  STRAKE_HD void operator()(Count sample, Sums<kSums>& sums) const {
    const Count row = static_cast<Count>(splitmix64(sample) % total_rows) - matrix.first_column;
    if (row < 0 || row >= matrix.local.rows || matrix.length(row) > kLongestRow) return;
    Wide<T> total{};
    double size = 0;
    matrix.each_entry(row, [&](Count /*column*/, T value) {
      total += widen(value);
      size += magnitude(value);
    });
    if (magnitude(total) <= kRounding * size) return;
    bool has_shared = false;
    matrix.each_entry(
        row, [&](Count column, T /*value*/) { has_shared = has_shared || is_shared(row, column); });
    sums[0] += has_shared ? 1 : 0;
  }
};

/// Marks each row's candidates for its pressure, and adds up the columns' scores. A nonzero
/// outweighs all the votes of a cell's rows. A row votes for the candidate that best cancels its
/// terms in the other columns.
template <class W>
struct ScorePressures {
  static constexpr Index kNonzeroScore = 16;
  /// It outweighs the nonzeros of a column with up to 4,096.
  static constexpr Index kStoredScore = -(1 << 16);
  NodeLayout own;
  NodeLayout with_ghosts;  ///< Its columns have another numbering.
  const W* values;
  Index longest;  ///< A longer row is left out.
  bool prefers_short_columns;
  Mark* candidates;  ///< For each entry.
  Index* scores;     ///< Over the halo.
  double* diagonal;

  /// Counts the row's unknowns whose equations lack the entry's column, up to one above `most`.
  [[nodiscard]] STRAKE_HD int misses(Index row, Index entry, int most) const {
    int count = 0;
    for (Index e = own.offsets[row]; e < own.offsets[row + 1] && count <= most; ++e) {
      const Index other = own.columns[e];
      if (with_ghosts.length(other) > longest) continue;
      int found = 0;
      for (Index k = with_ghosts.offsets[other]; k < with_ghosts.offsets[other + 1]; ++k)
        found |= with_ghosts.columns[k] == with_ghosts.columns[entry] ? 1 : 0;
      count += 1 - found;
    }
    return count;
  }

  STRAKE_HD void operator()(Count i) const {
    const auto row = static_cast<Index>(i);
    const Index begin = own.offsets[row];
    const Index end = own.offsets[row + 1];
    if (end - begin > longest) return;
    int least = UINT8_MAX - 1;
    for (Index e = begin; e < end; ++e) {
      candidates[e] = static_cast<Mark>(misses(row, e, least));
      least = std::min<int>(least, candidates[e]);
    }
    W others{};
    for (Index e = begin; e < end; ++e) {
      candidates[e] = candidates[e] == least ? 1 : 0;
      if (candidates[e] == 0) others += values[e];
      if (own.columns[e] == row) diagonal[row] = real_part(values[e]);
      atomic_add(scores + own.columns[e], (is_zero(values[e]) ? 0 : kNonzeroScore) +
                                              (prefers_short_columns ? kStoredScore : 0));
    }
    Index vote = -1;
    double least_left = 1;
    for (Index e = begin; e < end && !is_zero(others); ++e) {
      const double left =
          magnitude(values[e] + others) / (magnitude(values[e]) + magnitude(others));
      if (candidates[e] == 0 || !(left < least_left)) continue;
      least_left = left;
      vote = own.columns[e];
    }
    if (vote >= 0) atomic_add(scores + vote, 1);
  }
};

/// Gives each row the global number of its candidate with the best score. With `heeds_signs`, those
/// come first whose entry has the sign of their diagonal entry.
template <class W>
struct ChoosePressures {
  NodeLayout own;
  const W* values;
  Numbering numbering;
  bool heeds_signs;
  const Mark* candidates;
  const Index* scores;     ///< Over the halo.
  const double* diagonal;  ///< Over the halo.
  Count* pressures;

  STRAKE_HD void operator()(Count row) const {
    constexpr Count kAboveScores = Count{1} << 32U;
    Count best = -kAboveScores;
    pressures[row] = numbering.first + row;
    for (Index e = own.offsets[row]; e < own.offsets[row + 1]; ++e) {
      if (candidates[e] == 0) continue;
      const Index j = own.columns[e];
      const bool agrees = heeds_signs && real_part(values[e]) * diagonal[j] > 0;
      const Count score = scores[j] + (agrees ? kAboveScores : 0);
      if (score < best || (score == best && numbering.global(j) > pressures[row])) continue;
      best = score;
      pressures[row] = numbering.global(j);
    }
  }
};

/// Counts the pressures, and the balances, which are the rows with a term in another cell's
/// pressure. Of the balances it counts those in which the own pressure has about half the
/// pressures' terms, as in a Laplacian; those in which these terms cancel; and those in which the
/// rest do.
template <class W>
struct CountBalances {
  enum Sum { kPressures, kBalances, kCentred, kCancelled, kRestCancelled };
  static constexpr int kSums = 5;
  /// It is a half for two-point fluxes, and a little less for those of more points.
  static constexpr double kLeastOwnShare = 0.4;
  NodeLayout own;
  const W* values;
  Numbering numbering;
  const Count* pressures;  ///< Over the halo.

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    std::array<W, 2> totals{};
    std::array<double, 2> sizes{};
    double own_size = 0;
    for (Index e = own.offsets[row]; e < own.offsets[row + 1]; ++e) {
      const Count column = numbering.global(own.columns[e]);
      const int part = pressures[own.columns[e]] == column ? 0 : 1;
      totals[part] += values[e];
      sizes[part] += magnitude(values[e]);
      if (column == pressures[row]) own_size = magnitude(values[e]);
    }
    sums[kPressures] += pressures[row] == numbering.first + row ? 1 : 0;
    if (!(sizes[0] > own_size)) return;
    constexpr double kLeft = SampleComponents<W>::kCancelled;
    sums[kBalances] += 1;
    sums[kCentred] += own_size >= kLeastOwnShare * sizes[0] ? 1 : 0;
    sums[kCancelled] += magnitude(totals[0]) < kLeft * sizes[0] ? 1 : 0;
    sums[kRestCancelled] += magnitude(totals[1]) < kLeft * sizes[1] ? 1 : 0;
  }
};

/// Sorts the rows that have chosen each pressure: the pressure first, and then by descending
/// diagonal entry. It counts the cells that have `size` rows, with their pressure among them.
struct OrderCells {
  static constexpr int kSums = 1;
  int size;
  Count first_row;
  const Index* offsets;
  const Count* members;  ///< Ascending in each cell.
  const double* diagonal;
  Count* sorted;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    const Index begin = offsets[row];
    if (offsets[row + 1] - begin != size) return;
    const Count pressure = first_row + row;
    for (Index e = begin; e < begin + size; ++e) {
      Index place = begin;
      for (Index k = begin; k < begin + size && members[e] != pressure; ++k) {
        const bool is_larger = diagonal[k] == diagonal[e] ? k < e : diagonal[k] > diagonal[e];
        place += members[k] == pressure || is_larger ? 1 : 0;
      }
      sorted[place] = members[e];
      sums[0] += members[e] == pressure ? 1 : 0;
    }
  }
};

/// `places` are the rows' numbers in the numbering cell by cell.
struct LabelPlaces {
  int size;
  const Count* places;
  Mark* fields;

  STRAKE_HD void operator()(Count row) const {
    fields[row] = static_cast<Mark>(places[row] % size);
  }
};

}  // namespace strake::detail
