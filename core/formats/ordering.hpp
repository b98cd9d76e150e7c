// Sorts entries by row and column on the device. kernels/formats/ordering.hpp describes the method.
#pragma once

#include "core/formats/csr.hpp"
#include "kernels/formats/ordering.hpp"

namespace strake::detail {

/// The entries' tags, grouped by row but unsorted within each row.
struct TaggedRows {
  Buffer<Index> offsets;
  Buffer<PairedTags::Tag> tags;
};

/// Groups the entries of a coordinate list by row, skipping padding.
TaggedRows tag_coordinates(Device& device, Count slots, const Index* row_indices,
                           const Index* column_indices, Index rows, int base);

// These two keep duplicates, in the order of their slots. For T = Index, the result's values are
// the source slots.

template <class T>
Csr<T> gather_in_order(Device& device, TaggedRows tagged, const T* values);

template <class T>
Csr<T> columns_to_rows(Device& device, const Offsets<>& columns, const Index* row_indices,
                       Index rows, int base, const T* values);

template <class T>
Csr<T> sum_duplicates(Device& device, Csr<T> sorted);

template <class T>
Csr<T> transposed(Device& device, const CsrView<T>& csr, Index columns) {
  return columns_to_rows(device, csr.lines(), csr.columns, columns, 0, csr.values);
}

}  // namespace strake::detail
