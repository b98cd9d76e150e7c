// Where each family of formats keeps the entries of a row. A slot is a place in the values.
#pragma once

#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// The index of a slot that holds no entry, whatever the base.
constexpr Index kPadding = -1;

/// Slices of `height` rows, each stored by column.
struct EllLayout {
  Index height;
  Index width;
  const Index* offsets;  ///< Of the slices, if each has a width of its own.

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

// A finder tells how many slots a row has, and where its k-th is. Among all rows' slots, taken row
// after row, that one is number `place`.

/// Compressed rows, whose slots may lie in any order.
struct ListedSlots {
  Offsets<> rows;
  const Index* columns;
  const Index* slots;  ///< Null if they lie in order.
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

/// A matrix in any format, with the members by which the row drivers read a CsrView.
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
