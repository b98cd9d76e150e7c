// Writes the text of Matrix Market's array format.
#pragma once

#include <fmt/compile.h>

#include <iterator>
#include <span>
#include <string>

#include "kernels/scalar.hpp"

namespace strake::detail {

inline std::string array_header(bool is_complex, Count rows, Count columns,
                                const std::string& comments = "") {
  return fmt::format("%%MatrixMarket matrix array {} general\n{}{} {}\n",
                     is_complex ? "complex" : "real", comments, rows, columns);
}

/// Appends the shortest digits that read back exactly, and a newline. A float is written as the
/// double that it equals, so a program that reads doubles gets exactly the solution that was
/// checked.
template <class T>
void end_line_with(fmt::memory_buffer& text, T value) {
  const Wide<T> wide = widen(value);
  if constexpr (kIsComplex<T>) {
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{} {}\n"), wide.re, wide.im);
  } else {
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{}\n"), wide);
  }
}

template <class T>
std::string array_lines(std::span<const T> values) {
  fmt::memory_buffer text;
  for (const T value : values) end_line_with(text, value);
  return fmt::to_string(text);
}

}  // namespace strake::detail
