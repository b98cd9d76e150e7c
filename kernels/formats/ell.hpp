// Kernels that turn CSR into the ELL family, or into a dense matrix.
#pragma once

#include "kernels/atomic.hpp"
#include "kernels/formats/layouts.hpp"

namespace strake::detail {

/// Raises each slice's width to what its rows need.
struct MeasureEll {
  CsrPattern csr;
  bool diagonal_first;
  Index alignment;
  Index rows_per_width;
  Index* widths;

  STRAKE_HD void operator()(Count row) const {
    const bool adds_slot = diagonal_first && csr.find(row, row) < 0;
    const Index length = csr.offsets[row + 1] - csr.offsets[row] + (adds_slot ? 1 : 0);
    atomic_max(widths + row / rows_per_width,
               static_cast<Index>(ceil_div(length, alignment) * alignment));
  }
};

/// Replaces each slice's width by its number of slots, and sums them. The caller must check that
/// the total fits an Index before it uses them.
struct CountSliceSlots {
  static constexpr int kSums = 1;
  Index height;
  Index* widths;

  STRAKE_HD void operator()(Count slice, Sums<kSums>& sums) const {
    const Count slots = Count{widths[slice]} * height;
    widths[slice] = static_cast<Index>(slots);
    sums[0] += static_cast<double>(slots);
  }
};

template <class T>
struct ScatterIntoEll {
  CsrView<T> csr;
  EllLayout layout;
  bool diagonal_first;
  Index* columns;  ///< Null for a dense matrix.
  T* values;

  STRAKE_HD void operator()(Index row, Index entry) const {
    const Index column = csr.columns[entry];
    Index k = columns != nullptr ? entry - csr.offsets[row] : column;
    if (diagonal_first && column == row) {
      k = 0;
    } else if (diagonal_first && (column < row || csr.pattern().find(row, row) < 0)) {
      ++k;
    }
    const Index slot = layout.slot(row, k);
    if (columns != nullptr) columns[slot] = column;
    values[slot] = csr.values[entry];
  }
};

}  // namespace strake::detail
