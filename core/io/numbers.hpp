// Parses numbers as programs in C, Fortran and Python write them.
#pragma once

#include <optional>
#include <string_view>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// Also accepts a leading '+' and a 'D' exponent. Underflow gives zero, and overflow an infinity.
std::optional<double> parse_real(std::string_view text);

struct ParsedNumber {
  double real;
  double imaginary = 0;
  bool is_complex = false;  ///< Whether it was written with an imaginary part.
};

/// Also accepts NumPy's (1+2j), MATLAB's 1 + 2i, Julia's 1 + 2im and Fortran's (1,2).
std::optional<ParsedNumber> parse_complex(std::string_view text);

/// Parses an integer, and also accepts forms such as "3.0" and "3e9".
std::optional<Count> parse_whole(std::string_view text);

/// A hint to append to the message about a malformed number. It is empty unless there is a comma.
std::string_view comma_advice(std::string_view text);

}  // namespace strake::detail
