// A matrix of nodes: compressed rows in which each entry is a small dense block. A node is a group
// of unknowns, such as the three displacements at a point of a solid.
#pragma once

#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// The most unknowns at a node, and the most near-null vectors.
constexpr int kLargestNode = 16;

/// One value in a node's row: the element (r, c) of an entry's block.
struct NodeValue {
  Index place;  ///< Among all values.
  Index entry;
  int r;
  int c;
};

/// The values lie in the order of scalar CSR, so a scalar matrix with full blocks needs no copy.
/// Columns have local numbers: a rank's own nodes, and then its ghosts.
struct NodeLayout : CsrPattern {
  Index entries;
  int height = 1;
  int width = 1;

  [[nodiscard]] STRAKE_HD int block_size() const { return height * width; }
  [[nodiscard]] STRAKE_HD bool has_solids() const {
    return height == kElasticityBlockSize && width == kElasticityBlockSize;
  }
  [[nodiscard]] STRAKE_HD Count value_count() const { return Count{entries} * block_size(); }
  [[nodiscard]] Offsets<> lines() const { return {offsets, rows, entries}; }
  [[nodiscard]] Count mean_length() const { return ceil_div(entries, std::max(rows, 1)); }
  [[nodiscard]] STRAKE_HD Index length(Index row) const { return offsets[row + 1] - offsets[row]; }
  [[nodiscard]] STRAKE_HD Index place(Index row, Index entry, int r, int c) const {
    if (height == 1) return entry * width + c;
    return (offsets[row] * (height - 1) + r * length(row) + entry) * width + c;
  }

  /// The scalar column of a scalar row's k-th value, where the node's entries start at `begin`. The
  /// width is an argument so that a caller can pass a compile-time constant.
  [[nodiscard]] STRAKE_HD Index scalar_column(Index begin, Index k, int known_width) const {
    if (known_width == 1) return columns[begin + k];
    return columns[begin + k / known_width] * known_width + k % known_width;
  }

  /// Shares a row's values among the lanes, and calls visit(NodeValue).
  template <class Group, class Visit>
  STRAKE_HD void each_value(Index row, Group group, Visit visit) const {
    const Index begin = offsets[row];
    const Index end = offsets[row + 1];
    if (block_size() == 1) {
      for (Index entry = begin + group.lane(); entry < end; entry += group.lanes())
        visit(NodeValue{entry, entry, 0, 0});
      return;
    }
    const auto each_in_blocks = [&](int rows_each, int columns_each) {
      const Index line = (end - begin) * columns_each;
      for (Index k = group.lane(); k < line; k += group.lanes()) {
        const Index first = begin * rows_each * columns_each + k;
        for (int r = 0; r < rows_each; ++r)
          visit(NodeValue{first + r * line, begin + k / columns_each, r, k % columns_each});
      }
    };
    has_solids() ? each_in_blocks(kElasticityBlockSize, kElasticityBlockSize)
                 : each_in_blocks(height, width);
  }
};

/// The values of a rank's own rows, followed by those of its ghost rows.
template <class W>
struct JoinedValues {
  const W* own;
  const W* ghost;
  Index own_count;

  [[nodiscard]] STRAKE_HD const W* at(Index place) const {
    return place < own_count ? own + place : ghost + (place - own_count);
  }
  STRAKE_HD W operator[](Index place) const { return read_only(at(place)); }
};

}  // namespace strake::detail
