#pragma once

#include <string_view>

namespace strake {

/// What a check finds in a matrix's arrays. An entry with several faults has the first of them.
enum class Fault {
  ok,
  invalid_offset,   ///< An offset is below its predecessor, or they do not add up to the entries.
  invalid_index,    ///< An index is outside the matrix.
  duplicate_entry,  ///< A position is stored twice.
  invalid_sorting,  ///< Declared sorted, and is not.
  invalid_fill,     ///< An entry lies outside the declared triangle.
  inf,
  nan,
};

std::string_view to_string(Fault fault);

}  // namespace strake
