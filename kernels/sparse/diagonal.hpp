// Kernels on a matrix's diagonal.
#pragma once

#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// Copies out the diagonal, a missing entry as zero. Counts the zeros, and the entries whose real
/// part is positive or negative.
template <class T>
struct ExtractDiagonal {
  static constexpr int kSums = 3;
  CsrView<T> local;
  CsrView<T> halo;  ///< It holds part of the diagonal if the row and column partitions differ.
  const Count* halo_columns;
  Index halo_size;
  Count first_row;
  Count first_column;
  T* diagonal;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    T value = entry_of(local, row, first_row + row - first_column);
    if (value == T{}) {
      const Index column = first_at_least(halo_columns, 0, halo_size, first_row + row);
      const Index stored = first_at_least(halo.row_ids, 0, halo.rows, row);
      if (column < halo_size && halo_columns[column] == first_row + row && stored < halo.rows &&
          halo.row_ids[stored] == row) {
        value = entry_of(halo, stored, column);
      }
    }
    diagonal[row] = value;
    sums[0] += value == T{} ? 1 : 0;
    sums[1] += real_part(value) > 0 ? 1 : 0;
    sums[2] += real_part(value) < 0 ? 1 : 0;
  }

  static STRAKE_HD T entry_of(const CsrView<T>& csr, Count row, Count column) {
    const Index entry = csr.pattern().find(row, column);
    return entry >= 0 ? csr.values[entry] : T{};
  }
};

/// An entry with no finite inverse becomes zero, and is counted.
template <class T>
struct InvertDiagonal {
  static constexpr int kSums = 1;
  const T* diagonal;
  T* inverses;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    const T inverse = T(1) / diagonal[row];
    inverses[row] = is_finite(inverse) ? inverse : T{};
    sums[0] += is_finite(inverse) ? 0 : 1;
  }
};

/// Counts the rows that are clearly diagonally dominant, with Σⱼ≠ᵢ |aᵢⱼ| < 0.9·|aᵢᵢ|, and those
/// that clearly are not, with a sum above 1.1·|aᵢᵢ|. The gap leaves out rows with a ratio near 1,
/// as a Laplacian has. `sizes` holds Σⱼ |aᵢⱼ|.
template <class T>
struct CountDominance {
  static constexpr int kSums = 2;
  const T* diagonal;
  const Wide<T>* sizes;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    const double others = real_part(sizes[row]) / magnitude(diagonal[row]) - 1;
    sums[0] += others < 0.9 ? 1 : 0;
    sums[1] += others > 1.1 ? 1 : 0;
  }
};

/// Sets x to 1 in every `period`-th global row, and to 0 in the others.
template <class T>
struct FillPeriodicOnes {
  Count first_row;
  int period;
  T* x;

  STRAKE_HD void operator()(Count row) const {
    x[row] = T((first_row + row) % period == 0 ? 1 : 0);
  }
};

/// From row_sums = A·x and sizes = |A||x|, counts the rows with a nonzero term, and those whose
/// terms do not cancel to within `tolerance`.
template <class T>
struct CountUncancelled {
  static constexpr int kSums = 2;
  const T* row_sums;
  const Wide<T>* sizes;
  double tolerance;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    sums[0] += real_part(sizes[row]) > 0 ? 1 : 0;
    sums[1] += magnitude(row_sums[row]) > tolerance * real_part(sizes[row]) ? 1 : 0;
  }
};

/// x /= √|diagonal|, so that all rows contribute comparably to xᴴAx.
template <class T>
struct DivideBySqrtDiagonal {
  const T* diagonal;
  T* x;

  STRAKE_HD void operator()(Count row) const {
    x[row] = x[row] / static_cast<Real<T>>(std::sqrt(magnitude(diagonal[row])));
  }
};

}  // namespace strake::detail
