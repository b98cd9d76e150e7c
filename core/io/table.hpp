// Reads a table of numbers, as spreadsheets, pandas, R, NumPy, MATLAB and Fortran write one.
//
// The first line of numbers sets the separator and the cells that each line must fill. Lines above
// it that have no number are headings. A first column is an index only if it counts the rows and
// the header says that it is one.
#pragma once

#include <string>
#include <vector>

#include "core/io/memory_file.hpp"

namespace strake::detail {

struct Table {
  std::vector<std::string> names;  ///< Of the columns, in lower case. Empty without a header.
  Count rows = 0;
  Count columns = 0;
  std::vector<double> real;       ///< By row.
  std::vector<double> imaginary;  ///< Empty unless some cell is complex.
  /// Whether the first line is "0", "0,1" and so on, which is also how pandas names its columns.
  bool starts_as_numbered_header = false;
  /// Whether the first column counts the rows from 0 or 1, and is written as integers.
  bool starts_with_count = false;
  /// The first line that was skipped but may be a row with no values, or 0.
  Count empty_line = 0;
  Count unterminated_line = 0;

  [[nodiscard]] double at(Count row, Count column) const { return real[row * columns + column]; }
  [[nodiscard]] Complex<double> value(Count k) const {
    return from_parts<Complex<double>>(real[k], imaginary.empty() ? 0 : imaginary[k]);
  }
};

/// Reads the rest of the file. An empty or failed cell is an error that names it.
Table read_table(LineReader& reader, ExpansionLimit& limit);

}  // namespace strake::detail
