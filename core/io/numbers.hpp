// Parses numbers as programs in C, Fortran and Python write them.
#pragma once

#include <optional>
#include <string_view>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// Also accepts a leading '+' and a 'D' exponent. Underflow gives zero, and overflow an infinity.
std::optional<double> parse_real(std::string_view text);

/// Parses an integer, and also accepts forms such as "3.0" and "3e9".
std::optional<Count> parse_whole(std::string_view text);

/// A hint to append to the message about a malformed number. It is empty unless there is a comma.
std::string_view comma_advice(std::string_view text);

}  // namespace strake::detail
