// The kernels of a sparse triangular solve.
#pragma once

#include "kernels/handover.hpp"
#include "kernels/triangular/views.hpp"

namespace strake::detail {

/// The most columns that one pass over the triangle solves. Each needs a lane of the row's warp.
constexpr int kWidestPanel = 16;

/// A kernel for substitute(): unknown = (alpha·b − Σ a·known) / diagonal, indexed by position. If
/// `known` is the unknowns themselves, this is substitution. If it is an earlier iterate, this is a
/// Jacobi sweep.
template <class T>
struct Substitute {
  CsrView<T> strict;  ///< The strict triangle, whose columns are positions.
  const T* diagonal;  ///< Null for ones.
  int lanes_per_row;  ///< Used on the GPU. Times `width`, it is at most a warp.
  int columns;
  int width;       ///< The row stride of the unknowns, a power of two.
  const T* known;  ///< Null for zeros.
  T* unknowns;
  T alpha;
  Panel<const T> b;
  Panel<T> x;  ///< Gets the result too, unless it is null.

  /// The operands that can be loaded before the other rows are solved.
  struct Loaded {
    T b;
    T diagonal;
    T* x;
  };
  [[nodiscard]] STRAKE_HD Loaded load(Index position, int column) const {
    const T given = *b.at(position, column);
    return {alpha == T(1) ? given : alpha * given,
            diagonal != nullptr ? read_only(diagonal + position) : T(1),
            x.data != nullptr ? x.at(position, column) : nullptr};
  }
  [[nodiscard]] STRAKE_HD Count place(Index position, int column) const {
    return Count{position} * width + column;
  }
  STRAKE_HD void operator()(Index position, int column, const Loaded& in, T sum) const {
    const T value = diagonal != nullptr ? (in.b - sum) / in.diagonal : in.b - sum;
    publish(unknowns + place(position, column), value);
    if (in.x != nullptr) *in.x = value;
  }
};

/// Copies a panel. It runs over rows·2^shift elements, in row-major order.
template <class T>
struct CopyPanel {
  Panel<const T> from;
  Panel<T> to;
  int columns;
  int shift;

  [[nodiscard]] STRAKE_HD Index row_of(Count i) const { return static_cast<Index>(i >> shift); }
  [[nodiscard]] STRAKE_HD int column_of(Count i) const {
    return static_cast<int>(i & ((1 << shift) - 1));
  }
  [[nodiscard]] STRAKE_HD T load(Count i) const {
    return column_of(i) < columns ? *from.at(row_of(i), column_of(i)) : T{};
  }
  STRAKE_HD void operator()(Count i, T value) const {
    if (column_of(i) < columns) *to.at(row_of(i), column_of(i)) = value;
  }
};

/// Marks unknowns as not yet solved, 16 bytes for each i. Unlike Device::fill_bytes, it obeys the
/// stop flag.
struct MarkPending {
  Complex<double>* memory;

  [[nodiscard]] static STRAKE_HD Complex<double> load(Count /*i*/) {
    return pending<Complex<double>>();
  }
  STRAKE_HD void operator()(Count i, Complex<double> mark) const { memory[i] = mark; }
};

/// b −= halo·x, for each stored row and each column. x is in row-major order.
template <class T>
struct SubtractHalo {
  CsrView<T> halo;
  const T* x;
  int width;
  int columns;
  Panel<T> b;

  STRAKE_HD void operator()(Count i) const {
    const Count stored = i / columns;
    const auto column = static_cast<int>(i % columns);
    T sum{};
    for (Index e = halo.offsets[stored]; e < halo.offsets[stored + 1]; ++e)
      sum += halo.values[e] * x[Count{halo.columns[e]} * width + column];
    *b.at(halo.row_id(stored), column) -= sum;
  }
};

}  // namespace strake::detail
