// The values of a product of two matrices of nodes. A group of lanes sums one row in its scratch
// memory, and takes a row that does not fit there in several windows of columns.
#pragma once

#include "kernels/sparse/nodes.hpp"

namespace strake::detail {

/// The values of left · right on a known pattern. The left entries come one after the other, and
/// the lanes take distinct columns of a right row, so each sum has a fixed order with no atomics.
/// A non-zero `Size` is the height and width of all blocks.
template <class W, int Size>
struct MultiplyValues {
  NodeLayout left;
  const W* left_values;
  NodeLayout right;
  JoinedValues<W> right_values;
  NodeLayout product;
  Index capacity;  ///< The entries in a window.
  /// The groups that share a row of nodes, by its scalar rows. It is 1 if values are staged.
  int groups_per_row;
  W* values;

  /// Enough for 16 real or 8 complex blocks of a solid.
  static constexpr int kMostStaged = 16 / kParts<W> * kElasticityBlockSize * kElasticityBlockSize;

  /// The number of left values that are staged at the start of the scratch memory.
  static STRAKE_HD int staged_values(const NodeLayout& layout) {
    return Size == kElasticityBlockSize || (Size == 0 && layout.width == kElasticityBlockSize)
               ? kMostStaged
               : 0;
  }

  /// Some consecutive entries of a row, in scratch memory.
  struct Window {
    W* sums;
    Index* columns;
    Index length;

    /// The column's slot, or −1 if it is outside the window.
    [[nodiscard]] STRAKE_HD Index find(Index column) const {
      Index slot = 0;
      for (Index span = length; span > 1; span -= span / 2)
        slot += columns[slot + span / 2] <= column ? span / 2 : 0;
      return columns[slot] == column ? slot : -1;
    }
  };

  template <class Group>
  STRAKE_HD void operator()(Index i, Group group) const {
    const int sharing = Size > 0 ? 1 : groups_per_row;
    const Index row = i / sharing;
    const int height = Size > 0 ? Size : product.height / sharing;
    const int first_line = i % sharing * height;
    const int width = Size > 0 ? Size : product.width;
    const Index end = product.offsets[row + 1];
    W* sums = static_cast<W*>(group.scratch) + staged_values(left);
    auto* columns = reinterpret_cast<Index*>(sums + capacity * height * width);
    for (Index first = product.offsets[row]; first < end; first += capacity) {
      const Window window{sums, columns, std::min(capacity, end - first)};
      const Index line = window.length * width;
      for (Index k = group.lane(); k < window.length; k += group.lanes())
        columns[k] = product.columns[first + k];
      for (Index k = group.lane(); k < line * height; k += group.lanes()) sums[k] = W{};
      group.sync();
      if (staged_values(left) > 0) {
        add_solid_blocks(row, group, window);
      } else {
        add_blocks(row, first_line, height, group, window);
      }
      for (int r = 0; r < height; ++r) {
        W* out = values + product.place(row, first, first_line + r, 0);
        for (Index k = group.lane(); k < line; k += group.lanes()) out[k] = sums[r * line + k];
      }
      group.sync();
    }
  }

  struct RightRow {
    Index begin;
    Index length;
  };

  /// For left blocks of kElasticityBlockSize columns. One term after the other would wait for
  /// memory at each, so the lanes fetch a batch of left blocks at once, and look up their right
  /// rows.
  template <class Group>
  STRAKE_HD void add_solid_blocks(Index row, Group group, Window window) const {
    constexpr int kAhead = std::min(2, Group::lanes());  // More cost registers, and are slower.
    const int height = Size > 0 ? Size : left.height;
    const int batch = std::min(Group::lanes(), kMostStaged / (height * kElasticityBlockSize));
    const Index begin = left.offsets[row];
    const Index length = left.offsets[row + 1] - begin;
    W* staged = static_cast<W*>(group.scratch);
    for (Index first = 0; first < length; first += batch) {
      const int count = std::min(batch, length - first);
      const Index inner = left.columns[begin + first + std::min(group.lane(), count - 1)];
      const W* lines = left_values + (begin * height + first) * kElasticityBlockSize;
      for (int k = group.lane(); k < count * kElasticityBlockSize; k += group.lanes()) {
        for (int r = 0; r < height; ++r)
          staged[k * height + r] = lines[r * length * kElasticityBlockSize + k];
      }
      const RightRow own{right.offsets[inner], group.lane() < count ? right.length(inner) : 0};
      group.sync();
      for (int turn = 0; turn < count; turn += kAhead) {
        std::array<RightRow, kAhead> rows;
        for (int a = 0; a < kAhead; ++a) rows[a] = group.from(turn + a, own);
        add_rows(rows, staged + turn * height * kElasticityBlockSize, group, window);
      }
      group.sync();
    }
  }

  /// Loads a few right rows, and then adds them. Their left blocks are stored by column.
  template <std::size_t Rows, class Group>
  STRAKE_HD void add_rows(const std::array<RightRow, Rows>& rows, const W* blocks, Group group,
                          Window window) const {
    const int height = Size > 0 ? Size : left.height;
    const int width = Size > 0 ? Size : right.width;
    Index longest = 0;
    for (const RightRow& row : rows) longest = std::max(longest, row.length * width);
    for (Index k = group.lane(); k - group.lane() < longest; k += group.lanes()) {
      const Index block = k / width;
      std::array<Index, Rows> columns{};
      std::array<std::array<W, kElasticityBlockSize>, Rows> terms{};
      for (std::size_t a = 0; a < Rows; ++a) {
        if (block >= rows[a].length) continue;
        const W* line = right_values.at(rows[a].begin * kElasticityBlockSize * width) + k;
        columns[a] = read_only(right.columns + rows[a].begin + block);
        for (int m = 0; m < kElasticityBlockSize; ++m)
          terms[a][m] = read_only(line + m * rows[a].length * width);
      }
      for (std::size_t a = 0; a < Rows; ++a) {
        const Index slot = block < rows[a].length ? window.find(columns[a]) : -1;
        for (int r = 0; r < height && slot >= 0; ++r) {
          W sum{};
          for (int m = 0; m < kElasticityBlockSize; ++m)
            sum += blocks[(a * kElasticityBlockSize + m) * height + r] * terms[a][m];
          window.sums[(r * window.length + slot) * width + k % width] += sum;
        }
        group.sync();
      }
    }
  }

  template <class Group>
  STRAKE_HD void add_blocks(Index row, int first_line, int height, Group group,
                            Window window) const {
    const int depth = left.width;
    const int width = right.width;
    const Index first = left.offsets[row];
    const Index length = left.offsets[row + 1] - first;
    for (Index entry = 0; entry < length; ++entry) {
      const W* block = left_values + left.place(row, first + entry, first_line, 0);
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
          window.sums[(r * window.length + slot) * width + k % width] += sum;
        }
      }
      group.sync();
    }
  }
};

template <class W>
using MultiplySolids = MultiplyValues<W, kElasticityBlockSize>;
template <class W>
using MultiplyBlocks = MultiplyValues<W, 0>;

}  // namespace strake::detail
