// What the top of a Matrix Market file, or of a plain list of numbers, says of the rest.
#pragma once

#include "core/io/line_reader.hpp"

namespace strake::detail {

enum class Layout { coordinate, array, list };
enum class Field { real, complex, pattern };
enum class Symmetry { general, symmetric, skew, hermitian };

struct Header {
  Layout layout = Layout::list;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  bool has_one_index = false;    ///< A Matrix Market "vector".
  bool must_fit_single = false;  ///< Set by whoever will round the values.
  Count rows = 0;                ///< Unknown for a list of several lines.
  Count columns = 0;
  Count records = 0;  ///< The lines of data that must follow.
  Count last_line = 0;
  Count data_offset = 0;

  template <class T>
  [[nodiscard]] bool holds(T value) const {
    return must_fit_single
               ? is_finite(from_parts<Complex<float>>(real_part(value), imaginary_part(value)))
               : is_finite(value);
  }
  [[nodiscard]] std::string why_not_held(Count row, Count column) const;
};

/// Leaves the reader at the first line of data. A file without a banner is taken as a list.
Header read_header(LineReader& reader);

}  // namespace strake::detail
