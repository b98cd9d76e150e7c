// Kernels that prepare a matrix for a factorisation with static pivots.
#pragma once

#include "kernels/sparse/numbering.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// One side of a sweep of Ruiz's iteration in the 1-norm, which counts the factors that change.
/// `sums` are those of the magnitudes in each line, scaled on the other side. A factor of 0 has yet
/// to be chosen, and gets all of its line's correction.
template <class T>
struct Equilibrate {
  static constexpr int kSums = 1;
  /// A saddle point has no exact equilibrium, so lines within this factor of 1 are left alone.
  static constexpr double kCloseEnough = 16;
  const Wide<T>* sums;
  T* factors;

  STRAKE_HD void operator()(Count i, Sums<kSums>& changes) const {
    const double factor = real_part(factors[i]);
    const double sum = real_part(sums[i]);
    const double size = factor * sum;
    if (factor > 0 && (sum == 0 || (size < kCloseEnough && size > 1 / kCloseEnough))) return;
    factors[i] = from_parts<T>(factor > 0 ? factor / std::sqrt(size) : sum > 0 ? 1 / sum : 1, 0);
    changes[0] += 1;
  }
};

/// Writes L·A·R, with each diagonal entry raised to the magnitude `least`. A zero becomes negative,
/// which makes a saddle point with a positive leading block quasi-definite.
template <class T>
struct ScaleAndRegularise {
  CsrView<T, Count> rows;
  Numbering numbering;
  const T* left;
  const T* right;  ///< With the ghosts.
  double least;
  Index* columns;
  T* values;

  STRAKE_HD void operator()(Index row, Index entry) const {
    const Index column = numbering.local(rows.columns[entry]);
    Wide<T> value = widen(left[row]) * widen(rows.values[entry]) * widen(right[column]);
    if (const double size = magnitude(value); column == row && size < least)
      value = size > 0 ? least * (value / size) : Wide<T>(-least);
    columns[entry] = static_cast<Index>(rows.columns[entry]);
    values[entry] = static_cast<T>(value);
  }
};

}  // namespace strake::detail
