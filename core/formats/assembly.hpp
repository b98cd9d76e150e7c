// Turns entries in any order, on the host, into rows on the device.
#pragma once

#include <vector>

#include "core/formats/csr.hpp"

namespace strake::detail {

/// Global indices from 0.
template <class T>
struct Entry {
  Count row;
  Count column;  ///< Its complement if the entry is the mirror image of one in a symmetric file.
  T value;
};

constexpr Count mirrored(Count column) { return ~column; }
constexpr Count unmirrored(Count column) { return column < 0 ? ~column : column; }

/// Entries in pieces, which spares the copies of one growing array.
template <class T>
using EntryPieces = std::vector<std::vector<Entry<T>>>;

/// The rows [first_row, first_row + rows). Duplicates are summed in the order given.
template <class T>
GlobalRows<T> assemble_rows(Device& device, EntryPieces<T> pieces, Count first_row, Index rows,
                            bool keeps_non_finite = false);

}  // namespace strake::detail
