// Operations on one rank's rows with their global columns.
#pragma once

#include "core/formats/split.hpp"
#include "kernels/sparse/entrywise.hpp"
#include "kernels/vector/reductions.hpp"

namespace strake::detail {

/// Expands a local or halo block to `rows` rows with global columns, restoring the empty rows that
/// it leaves out.
template <class T>
GlobalRows<T> with_global_columns(Device& device, const CsrView<T>& block, Index rows,
                                  GlobalColumnMap names);

/// Undoes split_rows.
template <class T>
GlobalRows<T> joined(Device& device, const SplitRows<T>& split, Count first_column);

/// Merges two matrices that have the same rows and no position in common.
template <class T>
GlobalRows<T> interleaved(Device& device, GlobalRows<T> a, GlobalRows<T> b);

template <class T>
GlobalRows<T> filtered(Device& device, const GlobalRows<T>& rows, const EntryFilter& filter);

template <class T>
GlobalRows<T> identity_rows(Device& device, Count first_row, Index rows);

/// The scaled sums of squares for ‖a − b‖_F, over the union of the two patterns.
template <class T>
Sums<ScaledSquares::kSums> difference_squares(Device& device, const GlobalRows<T>& a,
                                              const GlobalRows<T>& b);

/// Each row's 2-norm, whose bits do not depend on the other rows.
template <class T>
Buffer<double> row_norms(Device& device, const GlobalRows<T>& rows);

}  // namespace strake::detail
