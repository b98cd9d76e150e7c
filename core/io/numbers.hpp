// Numbers as programs in C, Fortran and Python write them.
#pragma once

#include <optional>
#include <string_view>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// Takes a leading '+' and a 'D' exponent too. Too small a number is zero, too large an infinity.
std::optional<double> parse_real(std::string_view text);

/// Takes "3.0" and "3e9" too.
std::optional<Count> parse_whole(std::string_view text);

/// What to add to the message about a bad number that has a comma in it; else nothing.
std::string_view comma_advice(std::string_view text);

}  // namespace strake::detail
