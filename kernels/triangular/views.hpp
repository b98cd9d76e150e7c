// A sparse triangle, and the order of its rows, as kernels see them.
#pragma once

#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// A row's entries in the strict triangle, from the farthest from the diagonal to the nearest.
struct Dependencies {
  Index first;
  Index count;
  Index diagonal;  ///< The index of the diagonal entry, or −1 if it is missing.
};

/// One triangle of a square pattern; the other is ignored.
struct TrianglePattern {
  CsrPattern csr;
  bool is_upper;

  [[nodiscard]] STRAKE_HD Index direction() const { return is_upper ? -1 : 1; }
  /// The row that sequential substitution solves in turn i. The map is its own inverse.
  [[nodiscard]] STRAKE_HD Index turn(Index i) const { return is_upper ? csr.rows - 1 - i : i; }

  [[nodiscard]] STRAKE_HD Dependencies dependencies(Index row) const {
    const Index begin = csr.offsets[row];
    const Index end = csr.offsets[row + 1];
    const Index split = first_at_least(csr.columns, begin, end, row);
    const Index diagonal = split < end && csr.columns[split] == row ? split : -1;
    if (!is_upper) return {begin, split - begin, diagonal};
    return {end - 1, end - split - (diagonal >= 0 ? 1 : 0), diagonal};
  }
  [[nodiscard]] STRAKE_HD Index column(const Dependencies& of_row, Index k) const {
    return read_only(csr.columns + (of_row.first + k * direction()));
  }
};

/// A level schedule. An item depends only on earlier items, and never on one of its own level.
struct Levels {
  Index size;
  Index count = 0;                ///< 0 if the work has not been sorted into levels.
  const Index* starts = nullptr;  ///< count + 1 offsets, or null for a single level.
};

/// Columns of a dense matrix, whose rows may be taken in another order.
template <class T>
struct Panel {
  T* data = nullptr;
  const Index* rows = nullptr;  ///< The row at each position; null for the position itself.
  Count stride = 1;
  Count leading = 0;

  [[nodiscard]] STRAKE_HD T* at(Index position, int column) const {
    const Index row = rows != nullptr ? read_only(rows + position) : position;
    return data + (row * stride + column * leading);
  }
};

}  // namespace strake::detail
