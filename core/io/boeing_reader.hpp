// Harwell-Boeing and Rutherford-Boeing files. The line counts in their headers are often wrong, so
// each section is found from the sizes and the formats.
#pragma once

#include <memory>

#include "core/io/piece_reader.hpp"

namespace strake::detail {

bool starts_as_boeing(std::string_view text);
Header read_boeing_header(LineReader& reader);
/// Refuses a file with no full right-hand side.
Header boeing_vectors(const std::string& path, const Header& matrix);

template <class T>
std::unique_ptr<PieceReader<T>> open_boeing(const std::string& path, const Header& header);

}  // namespace strake::detail
