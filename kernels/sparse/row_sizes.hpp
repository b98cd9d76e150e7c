// Kernels on the sizes of a matrix's rows. A row's size is the sum of its entries' magnitudes.
#pragma once

#include "kernels/maxima.hpp"
#include "kernels/vector/reductions.hpp"

namespace strake::detail {

template <class W>
struct FindSizeRange {
  enum Maximum { kLargest, kInverseOfSmallest, kHasEmptyRow };
  static constexpr int kMaxima = 3;
  const W* sizes;

  STRAKE_HD void operator()(Count row, Maxima<kMaxima>& most) const {
    const double size = real_part(sizes[row]);
    update_max(most[kLargest], size);
    update_max(most[kInverseOfSmallest], size > 0 ? 1 / size : 0);
    update_max(most[kHasEmptyRow], size > 0 ? 0 : 1);
  }
};

/// Measures how far A is from the sign pattern of an M-matrix. It finds the largest fraction of a
/// row's size that comes from off-diagonal entries with the diagonal's sign. That is zero for the
/// usual matrices of diffusion and upwinding.
template <class T>
struct FindPositiveCouplings {
  static constexpr int kMaxima = 1;
  const T* diagonal;
  const Wide<T>* sizes;
  const T* row_sums;

  STRAKE_HD void operator()(Count row, Maxima<kMaxima>& most) const {
    const double size = real_part(sizes[row]);
    if (is_zero(diagonal[row])) return update_max(most[0], 1);
    const double sum = real_part(widen(row_sums[row]) / widen(diagonal[row]));
    update_max(most[0], 0.5 * (1 + (sum - 2) * magnitude(diagonal[row]) / size));
  }
};

/// Chooses each row's weight as about `typical` over its size, or the square root of that if the
/// columns are scaled too. The weights are powers of two, so they cause no rounding error.
template <class T>
struct ChooseRowWeights {
  const Wide<T>* sizes;
  const T* diagonal;  ///< If not null, its nonzero entries are used instead of the sizes.
  double typical;
  bool takes_root;
  double* weights;

  STRAKE_HD void operator()(Count row) const {
    const bool has_diagonal = diagonal != nullptr && !is_zero(diagonal[row]);
    const double size = has_diagonal ? magnitude(diagonal[row]) : real_part(sizes[row]);
    const int exponent = size > 0 && size < kInfinity ? std::ilogb(typical) - std::ilogb(size) : 0;
    weights[row] = std::ldexp(1.0, takes_root ? exponent / 2 : exponent);
  }
};

/// y = diag(weights)·x, or its inverse times x.
template <class T>
struct ScaleRows {
  const double* weights;
  bool divides;
  const T* x;
  T* y;

  STRAKE_HD void operator()(Count i) const {
    y[i] = static_cast<T>((divides ? 1 / weights[i] : weights[i]) * widen(x[i]));
  }
};

/// sums += |x|
template <class W>
struct AddMagnitudes {
  const W* x;
  W* sums;

  STRAKE_HD void operator()(Count i) const { sums[i] += W(magnitude(x[i])); }
};

/// The norm of b over the empty rows, as the sums of ScaledSquares.
template <class W>
struct SumEmptyRows {
  static constexpr int kSums = ScaledSquares::kSums;
  const W* sizes;
  const W* b;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    if (is_zero(sizes[row])) ScaledSquares::add(magnitude(b[row]), sums);
  }
};

/// Finds the first empty row in which b is not zero. It gives the row's distance from the end of
/// the matrix, so that a maximum finds it.
template <class W>
struct FindFirstEmptyRow {
  static constexpr int kMaxima = 1;
  Count rows_to_end;  ///< The distance of this rank's first row.
  const W* sizes;
  const W* b;

  STRAKE_HD void operator()(Count row, Maxima<kMaxima>& most) const {
    if (is_zero(sizes[row]) && !is_zero(b[row]))
      update_max(most[0], static_cast<double>(rows_to_end - row));
  }
};

}  // namespace strake::detail
