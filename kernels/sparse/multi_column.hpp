// Kernels that process several columns of a multivector at once, so the matrix is read only once.
#pragma once

#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// The most right-hand sides that are solved together. Their sums in double precision fill
/// kMostSumBytes.
constexpr int kMaxRightHandSides = 16;
/// The most bytes of running sums for one row, which a GPU thread must keep in registers.
constexpr int kMostSumBytes = 128;

/// Runs the row kernel K for several columns. With Shares > 1 it covers only that fraction of the
/// columns of a whole MultiColumnKernel, and points to their kernels instead of holding them.
template <class K, int Shares = 1>
struct MultiColumnKernel {
  using Scalar = typename K::Scalar;
  static constexpr int kWidth =
      std::min<int>(kMaxRightHandSides, kMostSumBytes / sizeof(Scalar)) / Shares;
  static constexpr bool kIsShare = Shares > 1;
  static constexpr int kSums = kWidth * K::kSums;

  struct Sum {
    std::array<Scalar, kWidth> of;

    STRAKE_HD Sum& operator+=(const Sum& other) {
      for (int c = 0; c < kWidth; ++c) of[c] += other.of[c];
      return *this;
    }
  };

  std::conditional_t<Shares == 1, std::array<K, kWidth>, const K*> columns;
  /// The number of columns. Any further kernels repeat the last, so loads need no bounds test.
  int count;

  static STRAKE_HD Sum term(Scalar a, Sum operands) {
    for (int c = 0; c < kWidth; ++c) operands.of[c] = K::term(a, operands.of[c]);
    return operands;
  }
  STRAKE_HD void operator()(Index row, const Sum& sum, Sums<kSums>& sums) const {
    STRAKE_UNROLL
    for (int c = 0; c < kWidth; ++c) {
      Sums<K::kSums> own{};
      if (c < count) columns[c](row, sum.of[c], own);
      if constexpr (kSums > 0) {
        for (int s = 0; s < K::kSums; ++s) sums[c * K::kSums + s] += own[s];
      }
    }
  }
  STRAKE_HD void finish([[maybe_unused]] const Sums<kSums>& sums) const {
    if constexpr (kSums > 0) {
      STRAKE_UNROLL
      for (int c = 0; c < kWidth; ++c) {
        Sums<K::kSums> own{};
        for (int s = 0; s < K::kSums; ++s) own[s] = sums[c * K::kSums + s];
        if (c < count) columns[c].finish(own);
      }
    }
  }
};

template <class K>
constexpr bool kIsMultiColumn = false;
template <class K, int Shares>
constexpr bool kIsMultiColumn<MultiColumnKernel<K, Shares>> = true;

/// One vector kernel for each of several columns, run in a single GPU launch. The columns advance
/// together, so data that they all read comes from the cache.
template <class K>
struct BatchedColumns {
  std::array<K, kMaxRightHandSides> columns;
  std::array<const int*, kMaxRightHandSides> stop_flags;
  int count;
};

/// Loads x[column], the operand of a matrix entry in that column, for each of the kernel's vectors.
template <class K, class I>
STRAKE_HD auto operand_of(const K& kernel, I column) {
  if constexpr (kIsMultiColumn<K>) {
    typename K::Sum operands{};
    STRAKE_UNROLL
    for (int c = 0; c < K::kWidth; ++c) {
      if (K::kIsShare || c < kernel.count) operands.of[c] = read_only(kernel.columns[c].x + column);
    }
    return operands;
  } else {
    return read_only(kernel.x + column);
  }
}

/// Completes the sum of a row of a packed matrix.
template <class T, class K>
STRAKE_HD typename K::Sum with_remainder([[maybe_unused]] const PackedView<T>& matrix,
                                         [[maybe_unused]] const K& kernel,
                                         [[maybe_unused]] Index row, typename K::Sum sum) {
  if constexpr (std::is_same_v<T, Half>) {
    sum += K::term(factor_of(load_value(matrix.remainders + row)), operand_of(kernel, row));
    return K::term(1 / Half::kScale, sum);
  } else {
    return sum;
  }
}

}  // namespace strake::detail
