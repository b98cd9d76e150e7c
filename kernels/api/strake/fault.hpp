#pragma once

#include <string_view>

namespace strake {

/// The result of checking a matrix's arrays. An entry with several faults reports the one that is
/// listed first.
enum class Fault {
  ok,
  invalid_offset,   ///< The offsets decrease, or do not add up to the number of entries.
  invalid_index,    ///< An index is outside the matrix.
  duplicate_entry,  ///< A position is stored twice.
  invalid_sorting,  ///< The indices are declared sorted, but are not.
  invalid_fill,     ///< An entry lies outside the declared triangle.
  inf,
  nan,
};

std::string_view to_string(Fault fault);

}  // namespace strake
