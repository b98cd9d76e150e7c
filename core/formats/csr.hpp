#pragma once

#include "kernels/buffer.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// Compressed rows on the device, with ascending, distinct columns in each.
template <class T, class Column = Index>
struct Csr {
  Buffer<Index> offsets;
  Buffer<Column> columns;
  Buffer<T> values;
  Buffer<Index> row_ids;  ///< Set in a block that leaves out its empty rows.

  [[nodiscard]] Index rows() const { return static_cast<Index>(offsets.size() - 1); }
  [[nodiscard]] Count entries() const { return values.size(); }
  [[nodiscard]] CsrView<T> view() const {
    return {rows(), offsets.data(), columns.data(), values.data(), row_ids.data()};
  }
};

/// A rank's rows with their global columns, as they are before the split.
template <class T>
using GlobalRows = Csr<T, Count>;

}  // namespace strake::detail
