// Column-major dense matrices, and the kernels that copy parts of them.
#pragma once

#include "kernels/sparse/views.hpp"

namespace strake::detail {

template <class T>
struct Dense {
  T* data;
  Index rows;
  Index columns;
  Index leading;

  STRAKE_HD T& operator()(Count row, Count column) const { return data[row + column * leading]; }
  [[nodiscard]] STRAKE_HD Count size() const { return Count{rows} * columns; }
  [[nodiscard]] Dense block(Index row, Index column, Index height, Index width) const {
    return {data + (row + Count{column} * leading), height, width, leading};
  }
};

struct TriangleKind {
  bool is_upper;
  bool has_unit_diagonal;

  /// Whether the value at that place is read.
  [[nodiscard]] STRAKE_HD bool stores(Count row, Count column) const {
    return row == column ? !has_unit_diagonal : (row < column) == is_upper;
  }
};

/// Moves a block into `to`, and leaves zeros.
template <class T>
struct TakeBlock {
  Dense<T> from;
  Dense<T> to;

  STRAKE_HD void operator()(Count i) const {
    T& value = from(i % from.rows, i / from.rows);
    to(i % from.rows, i / from.rows) = value;
    value = T{};
  }
};

/// Copies whole columns of a triangle to a panel, with the identity in place of their diagonal
/// block, which starts at `diagonal_row`. With `copies_back`, it copies the panel to the stored
/// part of those columns instead.
template <class T>
struct MoveColumns {
  Dense<T> columns;
  Dense<T> panel;
  Index diagonal_row;
  TriangleKind kind;
  bool copies_back;

  STRAKE_HD void operator()(Count i) const {
    const Count row = i % panel.rows;
    const Count column = i / panel.rows;
    const Count within = row - diagonal_row;
    if (copies_back) {
      if (kind.stores(within, column)) columns(row, column) = panel(row, column);
    } else if (within >= 0 && within < panel.columns) {
      panel(row, column) = within == column ? T(1) : T{};
    } else {
      panel(row, column) = columns(row, column);
    }
  }
};

template <class T>
struct CopyDenseDiagonal {
  Dense<T> a;
  T* diagonal;

  STRAKE_HD void operator()(Count i) const { diagonal[i] = a(i, i); }
};

/// Scatters the sparse entries that lie in the panel's columns into it, and leaves its other values
/// unchanged.
template <class T>
struct ScatterRowsToDense {
  CsrView<T, Count> rows;
  Count first_column;
  Dense<T> panel;

  STRAKE_HD void operator()(Count row) const {
    const Index end = rows.offsets[row + 1];
    Index e = first_at_least(rows.columns, rows.offsets[row], end, first_column);
    for (; e < end && rows.columns[e] < first_column + panel.columns; ++e)
      panel(row, rows.columns[e] - first_column) = rows.values[e];
  }
};

template <class T>
struct SetUnitDiagonal {
  Dense<T> square;

  STRAKE_HD void operator()(Count i) const { square(i, i) = T(1); }
};

}  // namespace strake::detail
