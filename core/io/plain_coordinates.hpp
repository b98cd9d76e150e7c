// A short cut for the lines that fill nearly all Matrix Market coordinate files: two indices within
// the matrix and a finite value, with nothing but blanks around them.
#pragma once

#include <optional>

#include "core/formats/assembly.hpp"
#include "core/io/header.hpp"

namespace strake::detail {

/// Parses the rest of the reader's lines into `pieces`, and returns the number of records. Returns
/// nothing at the first line that is neither plain nor blank, or is one record too many.
/// open_market must then read them all, or name their fault.
template <class T>
std::optional<Count> parse_plain_coordinates(LineReader& reader, const Header& header,
                                             EntryPieces<T>& pieces);

}  // namespace strake::detail
