#pragma once

#include "core/formats/csr.hpp"

namespace strake::detail {

/// Rows split so that A·x = local·x[first:end] + halo·x[halo_columns].
template <class T>
struct SplitRows {
  Csr<T> local;
  Csr<T> halo;                 ///< It stores only its non-empty rows.
  Buffer<Count> halo_columns;  ///< The global index of each halo column, ascending.

  [[nodiscard]] Count entries() const { return local.entries() + halo.entries(); }
};

/// The columns in [first_column, end_column) are local.
template <class T>
SplitRows<T> split_rows(Device& device, GlobalRows<T> rows, Count first_column, Count end_column);

}  // namespace strake::detail
