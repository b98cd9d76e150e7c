// Where each family of formats stores the entries of a row. A slot is a position in the array of
// values, and holds either an entry or padding.
#pragma once

#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// The index that marks a padding slot, with either index base.
constexpr Index kPadding = -1;

/// Sliced ELLPACK: slices of `height` rows, each stored column-major.
struct EllLayout {
  Index height;
  Index width;
  const Index* offsets;  ///< The slices' offsets, or null if all have the same `width`.

  [[nodiscard]] STRAKE_HD Index start(Index slice) const {
    return offsets != nullptr ? offsets[slice] - offsets[0] : slice * height * width;
  }
  [[nodiscard]] STRAKE_HD Index width_at(Index row) const {
    return offsets != nullptr ? (offsets[row / height + 1] - offsets[row / height]) / height
                              : width;
  }
  [[nodiscard]] STRAKE_HD Index slot(Index row, Index k) const {
    return start(row / height) + k * height + row % height;
  }
};

// A finder locates a row's slots in one family of formats. length(row) is their number, and at(row,
// k, place) gives the column and slot of the k-th. `place` is the position of that slot when the
// slots of all rows are counted in row order.

/// Compressed rows, whose slots may lie in any order.
struct ListedSlots {
  Offsets<> rows;
  const Index* columns;
  const Index* slots;  ///< Null if the slots are already in row order.
  int base;

  [[nodiscard]] STRAKE_HD Index length(Index row) const { return rows.length(row); }
  [[nodiscard]] STRAKE_HD Located at(Index /*row*/, Index /*k*/, Index place) const {
    return {read_only(columns + place) - base, slots != nullptr ? read_only(slots + place) : place};
  }
};

struct EllSlots {
  EllLayout layout;
  const Index* columns;  ///< Null in a dense matrix.
  const Index* lengths;  ///< May be null.
  int base;

  [[nodiscard]] STRAKE_HD Index length(Index row) const {
    return lengths != nullptr ? lengths[row] : layout.width_at(row);
  }
  [[nodiscard]] STRAKE_HD Located at(Index row, Index k, Index /*place*/) const {
    const Index slot = layout.slot(row, k);
    return {columns != nullptr ? read_only(columns + slot) - base : k, slot};
  }
};

struct BlockSlots {
  ListedSlots blocks;
  BlockShape shape;
  Index columns;

  [[nodiscard]] STRAKE_HD Index length(Index row) const {
    return blocks.length(row / shape.rows) * shape.columns;
  }
  [[nodiscard]] STRAKE_HD Located at(Index row, Index k, Index /*place*/) const {
    const Located block = blocks.at(0, 0, blocks.rows.begin(row / shape.rows) + k / shape.columns);
    const Index column = block.column * shape.columns + k % shape.columns;
    return {column < columns ? column : kPadding,
            block.slot * shape.size() + shape.place(row % shape.rows, k % shape.columns)};
  }
};

template <class Finder>
struct CountSlots {
  Finder finder;
  Index* counts;

  STRAKE_HD void operator()(Count row) const {
    counts[row] = finder.length(static_cast<Index>(row));
  }
};

/// Adapts a matrix in any format to the interface of CsrView that the row drivers use.
template <class T, class Finder>
struct SlotRows {
  static constexpr bool kHasPadding = true;
  Index rows;
  const Index* offsets;
  const T* values;
  Finder finder;

  [[nodiscard]] STRAKE_HD Index row_id(Count row) const { return static_cast<Index>(row); }
  [[nodiscard]] STRAKE_HD Located locate(Index row, Index place) const {
    return finder.at(row, place - offsets[row], place);
  }
};

}  // namespace strake::detail
