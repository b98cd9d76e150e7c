// Kernels for entrywise operations on a rank's rows, stored with global column indices.
#pragma once

#include "kernels/atomic.hpp"
#include "kernels/sparse/selection.hpp"

namespace strake::detail {

template <class T>
using GlobalView = CsrView<T, Count>;

/// Which entries to keep. Rows are local, and an entry's diagonal is its global column minus its
/// local row.
struct EntryFilter {
  Count first_row = 0;
  Count end_row = std::numeric_limits<Count>::max();
  Count lowest_diagonal = std::numeric_limits<Count>::min();
  Count highest_diagonal = std::numeric_limits<Count>::max();
  bool keeps_zeros = true;
};

template <class T>
struct PassesFilter {
  GlobalView<T> rows;
  EntryFilter filter;

  STRAKE_HD bool operator()(Index row, Index entry) const {
    const Count diagonal = rows.columns[entry] - row;
    return row >= filter.first_row && row < filter.end_row && diagonal >= filter.lowest_diagonal &&
           diagonal <= filter.highest_diagonal &&
           (filter.keeps_zeros || !is_zero(rows.values[entry]));
  }
};

template <class T>
struct CopySelected {
  GlobalView<T> rows;
  SelectionView selected;
  Count* columns;
  T* values;

  STRAKE_HD void operator()(Count i) const {
    const auto entry = static_cast<Index>(i);
    if (!selected.has(entry)) return;
    columns[selected.before(entry)] = rows.columns[entry];
    values[selected.before(entry)] = rows.values[entry];
  }
};

/// The offsets of all rows, from those of a block that may leave its empty rows out.
struct OffsetsOfAllRows {
  Index stored_rows;
  const Index* offsets;
  const Index* row_ids;
  Index* all_offsets;

  STRAKE_HD void operator()(Count row) const {
    all_offsets[row] = offsets[row_ids != nullptr ? first_at_least(row_ids, 0, stored_rows, row)
                                                  : std::min<Count>(row, stored_rows)];
  }
};

/// Column c of a block is the global column ids[c] or, without ids, first + c.
struct GlobalColumnMap {
  const Count* ids;
  Count first;

  STRAKE_HD Count operator()(Index column) const {
    return ids != nullptr ? ids[column] : first + column;
  }
};

struct ToGlobalColumns {
  const Index* columns;
  GlobalColumnMap names;
  Count* global_columns;

  STRAKE_HD void operator()(Count entry) const { global_columns[entry] = names(columns[entry]); }
};

struct NarrowColumns {
  const Count* global_columns;
  Index* columns;

  STRAKE_HD void operator()(Count entry) const {
    columns[entry] = static_cast<Index>(global_columns[entry]);
  }
};

struct AddOffsets {
  const Index* first;
  const Index* second;
  Index* sum;

  STRAKE_HD void operator()(Count row) const { sum[row] = first[row] + second[row]; }
};

/// Writes one matrix's entries to their places in the merge of two matrices with disjoint patterns.
template <class T>
struct Interleave {
  GlobalView<T> own;
  GlobalView<T> other;
  Count* columns;
  T* values;

  STRAKE_HD void operator()(Index row, Index entry) const {
    const Count column = own.columns[entry];
    const Index place =
        entry + first_at_least(other.columns, other.offsets[row], other.offsets[row + 1], column);
    columns[place] = column;
    values[place] = own.values[entry];
  }
};

/// Computes own − other at each entry of `own`. Unless `counts_shared`, entries that both matrices
/// have give zero, so that two calls count them only once.
template <class T>
struct Differences {
  GlobalView<T> own;
  GlobalView<T> other;
  bool counts_shared;
  Wide<T>* differences;

  STRAKE_HD void operator()(Index row, Index entry) const {
    const Index twin = other.pattern().find(row, own.columns[entry]);
    Wide<T> difference = widen(own.values[entry]);
    if (twin >= 0) difference = counts_shared ? difference - widen(other.values[twin]) : Wide<T>{};
    differences[entry] = difference;
  }
};

template <class T>
struct Conjugate {
  T* values;

  STRAKE_HD void operator()(Count i) const { values[i] = conjugate(values[i]); }
};

/// Runs over one more than the rows, to write the closing offset.
template <class T>
struct FillIdentity {
  Index rows;
  Count first_row;
  Index* offsets;
  Count* columns;
  T* values;

  STRAKE_HD void operator()(Count row) const {
    offsets[row] = static_cast<Index>(row);
    if (row == rows) return;
    columns[row] = first_row + row;
    values[row] = T(1);
  }
};

/// Divides an entry by its row's size, its column's, or the geometric mean of the two.
template <class T>
struct DivideEntries {
  CsrView<T> block;
  const double* row_sizes;     ///< May be null.
  const double* column_sizes;  ///< May be null.
  T* values;
  Index* first_overflow;

  STRAKE_HD void operator()(Index stored, Index entry) const {
    const Index row = block.row_id(stored);
    const double left = row_sizes != nullptr ? row_sizes[row] : 1;
    const double right = column_sizes != nullptr ? column_sizes[block.columns[entry]] : 1;
    double size = left * right;
    if (row_sizes != nullptr && column_sizes != nullptr) {
      // One square root gives a diagonal of exactly 1. Two are needed if the product is out of
      // range.
      size = size > 1e-300 && size < 1e300 ? std::sqrt(size) : std::sqrt(left) * std::sqrt(right);
    }
    values[entry] = static_cast<T>(widen(block.values[entry]) / size);
    if (!is_finite(values[entry])) atomic_min(first_overflow, row);
  }
};

/// Counts the entries in each cell of a grid laid over the whole matrix.
template <class T>
struct CountIntoCells {
  CsrView<T> block;
  Count first_row;
  GlobalColumnMap names;
  Count rows_per_cell;
  Count columns_per_cell;
  Count cells_across;
  Index* counts;

  STRAKE_HD void operator()(Index stored, Index entry) const {
    atomic_add(counts + (first_row + block.row_id(stored)) / rows_per_cell * cells_across +
                   names(block.columns[entry]) / columns_per_cell,
               1);
  }
};

}  // namespace strake::detail
