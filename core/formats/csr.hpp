#pragma once

#include "kernels/buffer.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// A CSR matrix on the device. The columns of each row are ascending and distinct.
template <class T, class Column = Index>
struct Csr {
  Buffer<Index> offsets;
  Buffer<Column> columns;
  Buffer<T> values;
  Buffer<Index> row_ids;  ///< Each stored row's index, if empty rows are left out.

  [[nodiscard]] Index rows() const { return static_cast<Index>(offsets.size() - 1); }
  [[nodiscard]] Count entries() const { return values.size(); }
  [[nodiscard]] CsrView<T, Column> view() const {
    return {rows(),         static_cast<Index>(columns.size()),
            offsets.data(), columns.data(),
            values.data(),  row_ids.data()};
  }
};

template <class T, class Column>
Csr<T, Column> copy_of(Device& device, const CsrView<T, Column>& csr) {
  return {Buffer<Index>::copy_of(device, csr.offsets, csr.rows + 1),
          Buffer<Column>::copy_of(device, csr.columns, csr.entries),
          Buffer<T>::copy_of(device, csr.values, csr.entries),
          Buffer<Index>::copy_of(device, csr.row_ids, csr.row_ids != nullptr ? csr.rows : 0)};
}

/// A rank's rows with global column indices, before they are split into local and halo blocks.
template <class T>
using GlobalRows = Csr<T, Count>;

}  // namespace strake::detail
