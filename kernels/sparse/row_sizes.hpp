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
    raise_to(most[kLargest], size);
    raise_to(most[kInverseOfSmallest], size > 0 ? 1 / size : 0);
    raise_to(most[kHasEmptyRow], size > 0 ? 0 : 1);
  }
};

/// The largest share of a row's size that its other entries with the diagonal's sign make up. It is
/// zero for the matrices of diffusion and upwinding.
template <class T>
struct FindPositiveCouplings {
  static constexpr int kMaxima = 1;
  const T* diagonal;
  const Wide<T>* sizes;
  const T* row_sums;

  STRAKE_HD void operator()(Count row, Maxima<kMaxima>& most) const {
    const double size = real_part(sizes[row]);
    if (is_zero(diagonal[row])) return raise_to(most[0], 1);
    const double sum = real_part(widen(row_sums[row]) / widen(diagonal[row]));
    raise_to(most[0], 0.5 * (1 + (sum - 2) * magnitude(diagonal[row]) / size));
  }
};

/// Powers of two, which round nothing: about `typical` over each row's size, or the square root of
/// that where the columns are scaled as well.
template <class T>
struct ChooseRowWeights {
  const Wide<T>* sizes;
  const T* diagonal;  ///< Takes the place of the size where it is not zero. It may be null.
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

/// The scaled squares of b in the empty rows.
template <class W>
struct SumEmptyRows {
  static constexpr int kSums = ScaledSquares::kSums;
  const W* sizes;
  const W* b;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    if (is_zero(sizes[row])) ScaledSquares::add(magnitude(b[row]), sums);
  }
};

/// How far the first empty row in which b is not zero lies from the end of the matrix.
template <class W>
struct FindFirstEmptyRow {
  static constexpr int kMaxima = 1;
  Count rows_to_end;  ///< From this rank's first.
  const W* sizes;
  const W* b;

  STRAKE_HD void operator()(Count row, Maxima<kMaxima>& most) const {
    if (is_zero(sizes[row]) && !is_zero(b[row]))
      raise_to(most[0], static_cast<double>(rows_to_end - row));
  }
};

}  // namespace strake::detail
