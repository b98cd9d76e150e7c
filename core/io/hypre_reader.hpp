// Reads what HYPRE_IJMatrixPrint and HYPRE_IJVectorPrint write: a part for each rank, named
// NAME.00000, NAME.00001 and so on. A matrix's part starts with its first and last row and its
// first and last column, and then has a line for each entry. A vector's starts with its first and
// last row, and then has a line with each row and its value.
#pragma once

#include "core/io/stored_object.hpp"

namespace strake::detail {

constexpr std::string_view kFirstHyprePart = ".00000";

/// The name without a part's number, or nothing if it has none.
std::optional<std::string> stem_of_hypre_part(const std::string& path);

/// A vector's part could be a table of two columns, so there the name must fit too.
bool starts_as_hypre(const FileName& file, std::string_view text);

/// The whole matrix or vector, from any of its parts.
StoredObject hypre_object(std::shared_ptr<LineReader> reader);

}  // namespace strake::detail
