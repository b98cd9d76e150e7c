// The values of a product of two sparse matrices, by groups and windows as its pattern is found.
#pragma once

#include "kernels/amg/product_pattern.hpp"

namespace strake::detail {

/// The values of left · right on a known pattern. The left entries come one after the other, and
/// the lanes take distinct columns of a right row, so each sum has a fixed order with no atomics.
template <class W, bool HasBlocks>
struct MultiplyValues {
  NodeLayout left;
  const W* left_values;
  NodeLayout right;
  JoinedValues<W> right_values;
  NodeLayout product;
  Index capacity;  ///< The entries in a window.
  W* values;
  bool has_hints;  ///< The scratch memory has room for kHints of them behind the window.

  static constexpr int kHints = 1024;
  using Hint = std::uint16_t;

  /// Some neighbouring entries of a row, in scratch memory.
  struct Window {
    W* sums;
    Index* columns;
    Index length;
    Hint* hints;  ///< Where a column of each hash is. Null unless the window has the whole row.

    /// Negative outside the window.
    [[nodiscard]] STRAKE_HD Index find(Index column) const {
#ifndef __CUDA_ARCH__
      if (hints != nullptr && columns[hint(column)] == column) return hint(column);
#endif
      Index slot = 0;
      for (Index span = length; span > 1; span -= span / 2)
        slot += columns[slot + span / 2] <= column ? span / 2 : 0;
      return columns[slot] == column ? slot : -1;
    }
    [[nodiscard]] STRAKE_HD Hint& hint(Index column) const {
      return hints[hash_column(column) % kHints];
    }
  };

  template <class Group>
  STRAKE_HD void operator()(Index row, Group group) const {
    const int height = HasBlocks ? product.height : 1;
    const int width = HasBlocks ? product.width : 1;
    const Index end = product.offsets[row + 1];
    W* sums = static_cast<W*>(group.scratch);
    auto* columns = reinterpret_cast<Index*>(sums + capacity * height * width);
    auto* hints = has_hints && product.length(row) <= capacity
                      ? reinterpret_cast<Hint*>(columns + capacity)
                      : nullptr;
    for (Index first = product.offsets[row]; first < end; first += capacity) {
      const Window window{sums, columns, std::min(capacity, end - first), hints};
      const Index line = window.length * width;
      for (Index k = group.lane(); k < window.length; k += group.lanes()) {
        columns[k] = product.columns[first + k];
        if (hints != nullptr) window.hint(columns[k]) = static_cast<Hint>(k);
      }
      for (Index k = group.lane(); k < line * height; k += group.lanes()) sums[k] = W{};
      group.sync();
      add_terms(row, group, window);
      for (int r = 0; r < height; ++r) {
        W* out = values + (HasBlocks ? product.place(row, first, r, 0) : first);
        for (Index k = group.lane(); k < line; k += group.lanes()) out[k] = sums[r * line + k];
      }
      group.sync();
    }
  }

  template <class Group>
  STRAKE_HD void add_terms(Index row, Group group, Window window) const {
    if constexpr (HasBlocks) {
      const bool is_common = product.height == 3 && product.width == 3 && left.width == 3;
      is_common ? add_blocks<3>(row, group, window) : add_blocks<0>(row, group, window);
    } else {
      add_scalars(row, group, window);
    }
  }

  template <class Group>
  STRAKE_HD void add_scalars(Index row, Group group, Window window) const {
    struct Factor {
      W value;
      Index begin;
      Index end;
    };
    const Index end = left.offsets[row + 1];
    for (Index first = left.offsets[row]; first < end; first += group.lanes()) {
      // The lanes look up one right row each, so that those waits overlap.
      const Index entry = std::min(first + group.lane(), end - 1);
      const Index inner = read_only(left.columns + entry);
      const Factor own{read_only(left_values + entry), read_only(right.offsets + inner),
                       read_only(right.offsets + inner + 1)};
      for (int turn = 0; turn < group.lanes() && first + turn < end; ++turn) {
        const Factor factor = group.from(turn, own);
        for (Index term = factor.begin + group.lane(); term < factor.end; term += group.lanes()) {
          const W value = right_values[term];
          const Index slot = window.find(read_only(right.columns + term));
          if (slot >= 0) window.sums[slot] += factor.value * value;
        }
        group.sync();
      }
    }
  }

  /// A non-zero `Size` is that of all blocks, and unrolls their loops.
  template <int Size, class Group>
  STRAKE_HD void add_blocks(Index row, Group group, Window window) const {
    const int height = Size > 0 ? Size : left.height;
    const int depth = Size > 0 ? Size : left.width;
    const int width = Size > 0 ? Size : right.width;
    const Index first = left.offsets[row];
    const Index length = left.offsets[row + 1] - first;
    const Index line = window.length * width;
    for (Index entry = 0; entry < length; ++entry) {
      const W* block = left_values + (first * height + entry) * depth;
      const Index inner = read_only(left.columns + first + entry);
      const Index begin = read_only(right.offsets + inner);
      const Index right_line = (read_only(right.offsets + inner + 1) - begin) * width;
      const W* right_row = right_values.at(begin * depth * width);
      for (Index k = group.lane(); k < right_line; k += group.lanes()) {
        const Index slot = window.find(read_only(right.columns + begin + k / width));
        for (int r = 0; r < height && slot >= 0; ++r) {
          W sum{};
          for (int m = 0; m < depth; ++m) {
            sum += read_only(block + r * length * depth + m) *
                   read_only(right_row + m * right_line + k);
          }
          window.sums[r * line + slot * width + k % width] += sum;
        }
      }
      group.sync();
    }
  }
};

template <class W>
using MultiplyScalars = MultiplyValues<W, false>;
template <class W>
using MultiplyBlocks = MultiplyValues<W, true>;

}  // namespace strake::detail
