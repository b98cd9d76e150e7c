// Dense matrices by column, and the kernels that move parts of them.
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

/// Copies whole columns of a triangle to a panel, with the identity for their diagonal block, which
/// starts at `diagonal_row`. With `returns`, copies what the triangle stores of them back.
template <class T>
struct MoveColumns {
  Dense<T> columns;
  Dense<T> panel;
  Index diagonal_row;
  TriangleKind kind;
  bool returns;

  STRAKE_HD void operator()(Count i) const {
    const Count row = i % panel.rows;
    const Count column = i / panel.rows;
    const Count within = row - diagonal_row;
    if (returns) {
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

/// Writes each row's entries in the panel's columns, and leaves the rest alone.
template <class T>
struct SpreadRows {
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
