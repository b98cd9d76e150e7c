// One kernel for several columns, so that the matrix is read once for all.
#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

/// The most right-hand sides that are solved together.
constexpr int kWidestBlock = 16;
/// What a GPU thread has registers for.
constexpr int kMostSumBytes = 128;

/// With several `Shares` it is that part of one, and points at its kernels.
template <class K, int Shares = 1>
struct MultiColumnKernel {
  using Scalar = typename K::Scalar;
  static constexpr int kWidth =
      std::min<int>(kWidestBlock, kMostSumBytes / sizeof(Scalar)) / Shares;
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
  int count;  ///< The kernels past it repeat the last, so that a share loads without a test.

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
constexpr bool kIsTogether = false;
template <class K, int Shares>
constexpr bool kIsTogether<MultiColumnKernel<K, Shares>> = true;

/// A vector kernel for each of several columns, in one launch on the GPU. They keep pace with each
/// other, so what they all read comes from the cache.
template <class K>
struct SideBySide {
  std::array<K, kWidestBlock> columns;
  std::array<const int*, kWidestBlock> stop_flags;
  int count;
};

/// What an entry in that column of the matrix is multiplied by.
template <class K, class I>
STRAKE_HD auto operand_of(const K& kernel, I column) {
  if constexpr (kIsTogether<K>) {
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

}  // namespace strake::detail
