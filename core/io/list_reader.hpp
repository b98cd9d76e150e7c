// Reads plain lists of numbers, with a line for each row and a column for each vector.
#pragma once

#include <memory>

#include "core/io/piece_reader.hpp"

namespace strake::detail {

/// `line` must be the line last read, and the first that holds data. It is put back.
Header read_list_header(LineReader& reader, std::string_view line);

/// `records_before` is how many lines of data come before the reader's position.
template <class T>
std::unique_ptr<PieceReader<T>> open_list(LineReader& reader, const Header& header,
                                          Count records_before);

}  // namespace strake::detail
