// Reads Harwell-Boeing and Rutherford-Boeing files. The line counts in their headers are often
// wrong, so each section is located from the matrix's sizes and the Fortran formats.
#pragma once

#include <memory>

#include "core/io/piece_reader.hpp"

namespace strake::detail {

bool starts_as_boeing(std::string_view text);
Header read_boeing_header(LineReader& reader);
/// The header of the right-hand sides. Throws if the file has none in full storage.
Header boeing_vectors(const FileName& path, const Header& matrix);

template <class T>
std::unique_ptr<PieceReader<T>> open_boeing(const FileName& path, const Header& header);

}  // namespace strake::detail
