// Reads numbers from the fixed-width fields of a Fortran format.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/io/line_reader.hpp"

namespace strake::detail {

struct FortranFormat {
  int per_line = 1;
  int width = 1;
  bool is_scaled = false;  ///< It has a scale factor, such as 1P.

  /// Parses a format such as "(16I5)", "(1P,5D16.9)" or "(3(1X,E24.16))".
  static std::optional<FortranFormat> parse(std::string_view text);

  [[nodiscard]] Count lines_for(Count numbers) const { return ceil_div(numbers, per_line); }
};

/// Reads one section of a file: `count` numbers that start after `lines_before` lines. `what` names
/// them in messages.
class FortranFields {
 public:
  FortranFields(const FileName& path, Count lines_before, FortranFormat format, Count count,
                std::string_view what);

  double real();
  Count whole();
  [[nodiscard]] const LineReader& reader() const { return reader_; }

 private:
  void read_line();
  bool split_at_blanks(std::string_view line, std::size_t expected);
  void split_by_width(std::string_view line, std::size_t expected);
  [[nodiscard]] std::optional<double> parse(std::string_view field) const;
  [[noreturn]] void refuse_early_end() const;

  LineReader reader_;
  FortranFormat format_;
  Count count_;
  Count taken_ = 0;
  std::string_view what_;
  std::vector<double> numbers_;  ///< The numbers on the current line.
};

}  // namespace strake::detail
