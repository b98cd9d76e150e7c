#pragma once

#include <charconv>
#include <string_view>

#include "core/io/line_reader.hpp"
#include "core/io/numbers.hpp"

namespace strake::detail {

/// Splits a line into its blank-separated fields. A '%' or '#' starts a comment.
class Fields {
 public:
  Fields(const LineReader& reader, std::string_view line)
      : reader_(reader), rest_(skip_blanks(line)) {
    if (rest_.starts_with(',') || rest_.starts_with(';')) drop_row_of_empty_cells();
  }

  [[nodiscard]] bool at_end() const {
    return rest_.empty() || rest_.front() == '%' ||
           (rest_.front() == '#' && !is_spreadsheet_error());
  }

  /// Returns the next field, which is empty at the end of the line.
  std::string_view word();

  /// `what` names the field in messages.
  Count whole(std::string_view what) {
    Count number = 0;
    return take_plain(number) ? number : parse_whole_slow(what);
  }

  /// Also accepts quotes around the field, and a comma or semicolon after it.
  double real(std::string_view what) {
    double number = 0;
    return take_plain(number) ? number : parse_real_slow(what);
  }

 private:
  /// The fast path, for a field that std::from_chars parses completely.
  template <class Number>
  bool take_plain(Number& number) {
    const char* first = rest_.data();
    const char* last = first + rest_.size();
    const auto [end, error] = std::from_chars(first, last, number);
    if (error != std::errc{} || (end != last && !is_blank(*end))) return false;
    rest_ = skip_blanks({end, static_cast<std::size_t>(last - end)});
    return true;
  }

  /// Whether the next field is a spreadsheet's error value, such as #N/A. Taking that for a comment
  /// would hide the cells after it.
  [[nodiscard]] bool is_spreadsheet_error() const;
  void drop_row_of_empty_cells();
  Count parse_whole_slow(std::string_view what);
  double parse_real_slow(std::string_view what);
  std::string_view required_word(std::string_view what);

  const LineReader& reader_;
  std::string_view rest_;
};

}  // namespace strake::detail
