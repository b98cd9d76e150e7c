// Assembles host entries in any order into CSR rows on the device.
#pragma once

#include <vector>

#include "core/formats/csr.hpp"

namespace strake::detail {

/// A matrix entry with global, zero-based indices.
template <class T>
struct Entry {
  Count row;
  Count column;  ///< Bitwise complemented if the entry is implied by a file's symmetry.
  T value;
};

constexpr Count mirrored(Count column) { return ~column; }
constexpr Count unmirrored(Count column) { return column < 0 ? ~column : column; }

/// Entries in several arrays, which avoids the reallocations of one growing array.
template <class T>
using EntryPieces = std::vector<std::vector<Entry<T>>>;

/// Assembles the rows [first_row, first_row + rows). Duplicates are summed in the order given.
template <class T>
GlobalRows<T> assemble_rows(Device& device, EntryPieces<T> pieces, Count first_row, Index rows,
                            bool keeps_non_finite = false);

}  // namespace strake::detail
