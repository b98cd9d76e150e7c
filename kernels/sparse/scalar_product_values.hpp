// The values of a product of two scalar sparse matrices. A group of lanes sums one row in its
// scratch memory, and takes a row that does not fit there in several windows of columns.
#pragma once

#include <limits>

#include "kernels/sparse/product_pattern.hpp"

namespace strake::detail {

/// The values of left · right on a known pattern. The lanes take distinct columns of a right row,
/// and the right rows are added one after the other, so each sum has a fixed order with no atomics.
template <class W>
struct MultiplyScalars {
  static constexpr bool kIsInLockstep = true;
  static constexpr Index kLargestWindow = 256 / kParts<W>;
  /// On the CPU, a direct-mapped table of this many places saves most binary searches.
  static constexpr int kHints = 1024;
  CsrPattern left;
  const W* left_values;
  CsrPattern right;
  JoinedValues<W> right_values;
  CsrPattern product;
  Index capacity;  ///< The entries in a window, which is a power of two.
  W* values;

  /// The spare value keeps the groups of a warp on different banks of shared memory.
  static int scratch_bytes(Index capacity) {
    return static_cast<int>((capacity + 1) * sizeof(W) + capacity * sizeof(Index));
  }
  static_assert(kLargestWindow * (sizeof(W) + sizeof(Index)) + sizeof(W) + kHints <=
                std::size_t{GroupShape::kMostScratchPerLane} * kWarpSize);

  /// Some consecutive entries of a row, in scratch memory.
  struct Window {
    W* sums;
    Index* columns;
    Index span;           ///< A power of two. The columns are padded to it with the largest index.
    std::uint8_t* hints;  ///< Where a column of each hash may be. Only the CPU has them.

    /// The place of each column if it is in the window, and otherwise some place.
    template <std::size_t N>
    [[nodiscard]] STRAKE_HD std::array<Index, N> find(const std::array<Index, N>& wanted) const {
      std::array<Index, N> places{};
#ifndef __CUDA_ARCH__
      places[0] = hint(wanted[0]) & (span - 1);
      if (N == 1 && columns[places[0]] == wanted[0]) return places;
      places[0] = 0;
#endif
      STRAKE_UNROLL
      for (Index step = kLargestWindow / 2; step > 0; step /= 2) {
        if (step >= span) continue;
        for (std::size_t k = 0; k < N; ++k)
          places[k] += columns[places[k] + step] <= wanted[k] ? step : 0;
      }
      return places;
    }
    [[nodiscard]] STRAKE_HD std::uint8_t& hint(Index column) const {
      return hints[hash_column(column) % kHints];
    }
  };

  /// A left entry, with the right row that it multiplies.
  struct Factor {
    W value;
    Index begin;
    Index length;
  };

  template <class Group>
  STRAKE_HD void operator()(Index row, Group group) const {
    W* sums = static_cast<W*>(group.scratch);
    auto* columns = reinterpret_cast<Index*>(sums + capacity);
    const Index end = product.offsets[row + 1];
    for (Index first = product.offsets[row]; group.any_in_warp(first < end); first += capacity) {
      const Index length = std::max(std::min(capacity, end - first), 0);
      const Index longest = group.most_in_warp(length);
      Window window{sums, columns, 1, reinterpret_cast<std::uint8_t*>(columns + capacity)};
      while (window.span < longest) window.span *= 2;
      for (Index k = group.lane(); k < window.span; k += group.lanes()) {
        columns[k] = k < length ? product.columns[first + k] : std::numeric_limits<Index>::max();
        sums[k] = W{};
#ifndef __CUDA_ARCH__
        window.hint(columns[k]) = static_cast<std::uint8_t>(k);
#endif
      }
      group.sync();
      const Index begin = left.offsets[row];
      add_terms(begin, length > 0 ? left.offsets[row + 1] - begin : 0, group, window);
      for (Index k = group.lane(); k < length; k += group.lanes()) values[first + k] = sums[k];
      group.sync();
    }
  }

  template <class Group>
  STRAKE_HD void add_terms(Index begin, Index count, Group group, Window window) const {
    // Two right rows at a time overlap their waits. Four cost registers, and are slower.
    constexpr int kAhead = std::min(2, Group::lanes());
    const Index most = group.most_in_warp(count);
    for (Index first = 0; first < most; first += group.lanes()) {
      // The lanes look up one right row each, so that those waits overlap too.
      Factor own{};
      if (const Index k = first + group.lane(); k < count) {
        const Index inner = read_only(left.columns + begin + k);
        own.value = read_only(left_values + begin + k);
        own.begin = read_only(right.offsets + inner);
        own.length = read_only(right.offsets + inner + 1) - own.begin;
      }
      for (int turn = 0; turn < std::min(group.lanes(), most - first); turn += kAhead) {
        std::array<Factor, kAhead> factors;
        for (int a = 0; a < kAhead; ++a) factors[a] = group.from(turn + a, own);
        add_rows(factors, group, window);
      }
    }
  }

  template <std::size_t N, class Group>
  STRAKE_HD void add_rows(const std::array<Factor, N>& factors, Group group, Window window) const {
    const Index longest = group.most_in_warp(std::max(factors[0].length, factors[N - 1].length));
    for (Index k = group.lane(); k - group.lane() < longest; k += group.lanes()) {
      std::array<Index, N> columns;
      std::array<W, N> terms{};
      for (std::size_t a = 0; a < N; ++a) {
        columns[a] = -1;
        if (k >= factors[a].length) continue;
        columns[a] = read_only(right.columns + factors[a].begin + k);
        terms[a] = right_values[factors[a].begin + k];
      }
      const std::array<Index, N> places = window.find(columns);
      for (std::size_t a = 0; a < N; ++a) {
        if (columns[a] >= 0 && window.columns[places[a]] == columns[a])
          window.sums[places[a]] += factors[a].value * terms[a];
        group.sync();
      }
    }
  }
};

}  // namespace strake::detail
