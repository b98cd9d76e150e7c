// The values of a product of two matrices of nodes. A group of lanes sums a part of one row in its
// scratch memory, and takes a part that does not fit there in several windows of columns.
#pragma once

#include "kernels/sparse/nodes.hpp"

namespace strake::detail {

/// The values of left · right on a known pattern. The left entries come one after the other, and
/// the lanes take distinct columns of a right row, so each sum has a fixed order with no atomics.
/// The left blocks are Height × Depth, and the right ones Depth × Width. Zeros stand for any sizes.
template <class W, int Height, int Depth, int Width>
struct MultiplyValues {
  static constexpr bool kHasSizes = Depth > 0;
  /// The left blocks that are staged at the start of the scratch memory, and their values.
  static constexpr int kBatch = kHasSizes ? std::max(144 / kParts<W> / (Height * Depth), 4) : 0;
  static constexpr int kStaged = kBatch * Height * Depth;
  NodeLayout left;
  const W* left_values;
  NodeLayout right;
  JoinedValues<W> right_values;
  NodeLayout product;
  Index capacity;      ///< The entries in a window.
  int groups_per_row;  ///< Each takes an equal share of the row's entries.
  W* values;

  static bool suits(const NodeLayout& first, const NodeLayout& second) {
    return first.height == Height && first.width == Depth && second.width == Width;
  }

  /// Some consecutive entries of a row, in scratch memory.
  struct Window {
    W* sums;
    Index* columns;
    Index length;
    bool is_whole_row;

    /// The column's slot, or −1 if it is outside the window.
    [[nodiscard]] STRAKE_HD Index find(Index column) const {
      Index slot = 0;
      for (Index span = length; span > 1; span -= span / 2)
        slot += columns[slot + span / 2] <= column ? span / 2 : 0;
      return columns[slot] == column ? slot : -1;
    }
  };

  /// The entries of a right row that may fall into a window.
  struct RightPart {
    Index entry;  ///< The first of them.
    Index count;
    Index place;  ///< Of its first value.
    Index line;   ///< The distance between the values of two scalar rows.
  };

  template <class Group>
  STRAKE_HD void operator()(Index i, Group group) const {
    const Index row = i / groups_per_row;
    const int height = kHasSizes ? Height : product.height;
    const int width = kHasSizes ? Width : product.width;
    const Index length = product.length(row);
    const Index share = (length + groups_per_row - 1) / groups_per_row;
    const Index begin = product.offsets[row] + i % groups_per_row * share;
    const Index end = std::min(begin + share, product.offsets[row + 1]);
    W* sums = static_cast<W*>(group.scratch) + kStaged;
    auto* columns = reinterpret_cast<Index*>(sums + capacity * height * width);
    for (Index first = begin; first < end; first += capacity) {
      const Index count = std::min(capacity, end - first);
      const Index line = count * width;
      for (Index k = group.lane(); k < count; k += group.lanes())
        columns[k] = product.columns[first + k];
      for (Index k = group.lane(); k < line * height; k += group.lanes()) sums[k] = W{};
      group.sync();
      add_terms(row, group, {sums, columns, count, count == length});
      for (int r = 0; r < height; ++r) {
        W* out = values + product.place(row, first, r, 0);
        for (Index k = group.lane(); k < line; k += group.lanes()) out[k] = sums[r * line + k];
      }
      group.sync();
    }
  }

  /// A ghost row's columns need not ascend, so this looks at all of them.
  [[nodiscard]] STRAKE_HD RightPart part_in(Window window, Index inner) const {
    const Index begin = read_only(right.offsets + inner);
    const Index end = read_only(right.offsets + inner + 1);
    Index first = begin;
    Index last = end;
    if (!window.is_whole_row) {
      const Index least = window.columns[0];
      const Index most = window.columns[window.length - 1];
      first = last = end;
      for (Index entry = end - 1; entry >= begin; --entry) {
        const Index column = read_only(right.columns + entry);
        if (column < least || column > most) continue;
        if (first == end) last = entry + 1;
        first = entry;
      }
    }
    return {first, last - first, (begin * (right.height - 1) + first) * right.width,
            (end - begin) * right.width};
  }

  /// One term after the other would wait for memory at each, so the lanes look up a right row each.
  template <class Group>
  STRAKE_HD void add_terms(Index row, Group group, Window window) const {
    const Index end = left.offsets[row + 1];
    for (Index first = left.offsets[row]; first < end; first += group.lanes()) {
      const int count = std::min(group.lanes(), end - first);
      const RightPart own = group.lane() < count
                                ? part_in(window, read_only(left.columns + first + group.lane()))
                                : RightPart{};
      if constexpr (kHasSizes) {
        for (int turn = 0; turn < count; turn += kBatch)
          add_batch(row, first, turn, std::min(int{kBatch}, count - turn), own, group, window);
      } else {
        for (int turn = 0; turn < count; ++turn)
          add_block(row, first + turn, group.from(turn, own), group, window);
      }
    }
  }

  /// Stages `count` left blocks by column, and adds their terms. The lane `turn` holds the right
  /// part for the first of them, which is the entry `first + turn`.
  template <class Group>
  STRAKE_HD void add_batch(Index row, Index first, int turn, int count, RightPart own, Group group,
                           Window window) const {
    constexpr int kAhead = std::min(2, Group::lanes());  // More cost registers, and are slower.
    static_assert(kBatch % kAhead == 0);
    W* staged = static_cast<W*>(group.scratch);
    const W* lines = left_values + left.place(row, first + turn, 0, 0);
    const Index line = left.length(row) * Depth;
    for (int k = group.lane(); k < count * Depth; k += group.lanes()) {
      for (int r = 0; r < Height; ++r) staged[k * Height + r] = read_only(lines + r * line + k);
    }
    group.sync();
    for (int k = 0; k < count; k += kAhead) {
      std::array<RightPart, kAhead> parts;
      for (int a = 0; a < kAhead; ++a) parts[a] = group.from(turn + k + a, own);
      add_parts(parts, staged + k * Height * Depth, group, window);
    }
    group.sync();
  }

  /// Loads a few right parts, and then adds them.
  template <std::size_t N, class Group>
  STRAKE_HD void add_parts(const std::array<RightPart, N>& parts, const W* blocks, Group group,
                           Window window) const {
    const Index longest = std::max(parts[0].count, parts[N - 1].count) * Width;
    for (Index k = group.lane(); k - group.lane() < longest; k += group.lanes()) {
      const Index block = k / Width;
      std::array<Index, N> columns{};
      std::array<std::array<W, Depth>, N> terms{};
      for (std::size_t a = 0; a < N; ++a) {
        if (block >= parts[a].count) continue;
        const W* first = right_values.at(parts[a].place) + k;
        columns[a] = read_only(right.columns + parts[a].entry + block);
        for (int m = 0; m < Depth; ++m) terms[a][m] = read_only(first + m * parts[a].line);
      }
      for (std::size_t a = 0; a < N; ++a) {
        const Index slot = block < parts[a].count ? window.find(columns[a]) : -1;
        if (slot >= 0) add_column(blocks + a * Height * Depth, terms[a], window, slot, k % Width);
        group.sync();
      }
    }
  }

  /// Adds a staged block times a column of a right block to column c of a block of the window.
  STRAKE_HD void add_column(const W* block, const std::array<W, Depth>& column, Window window,
                            Index slot, int c) const {
    std::array<W, Height> sums{};
    for (int m = 0; m < Depth; ++m) {
      for (int r = 0; r < Height; ++r) sums[r] += block[m * Height + r] * column[m];
    }
    for (int r = 0; r < Height; ++r) window.sums[(r * window.length + slot) * Width + c] += sums[r];
  }

  /// Adds the terms of one left entry, for blocks of any size.
  template <class Group>
  STRAKE_HD void add_block(Index row, Index entry, RightPart part, Group group,
                           Window window) const {
    const int width = right.width;
    const W* block = left_values + left.place(row, entry, 0, 0);
    const Index line = left.length(row) * left.width;
    const W* first = right_values.at(part.place);
    for (Index k = group.lane(); k < part.count * width; k += group.lanes()) {
      const Index slot = window.find(read_only(right.columns + part.entry + k / width));
      for (int r = 0; r < left.height && slot >= 0; ++r) {
        W sum{};
        for (int m = 0; m < left.width; ++m)
          sum += read_only(block + r * line + m) * read_only(first + m * part.line + k);
        window.sums[(r * window.length + slot) * width + k % width] += sum;
      }
    }
    group.sync();
  }
};

template <class W>
using MultiplyBlocks = MultiplyValues<W, 0, 0, 0>;
/// A solid has three displacements at a node. With its rotations, a coarse node has six unknowns.
template <class W>
using MultiplySolids = MultiplyValues<W, 3, 3, 3>;
using MultiplySolidByModes = MultiplyValues<double, 3, 3, 6>;
using RestrictSolidToModes = MultiplyValues<double, 6, 3, 6>;
using MultiplyModes = MultiplyValues<double, 6, 6, 6>;

}  // namespace strake::detail
