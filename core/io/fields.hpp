#pragma once

#include <charconv>
#include <string_view>

#include "core/io/line_reader.hpp"
#include "core/io/numbers.hpp"

namespace strake::detail {

/// Whether text that starts with '#' is what a spreadsheet leaves of a failed formula, as #DIV/0!
/// is.
bool is_failed_cell(std::string_view text);

inline bool starts_comment(std::string_view text) {
  return text.starts_with('%') || (text.starts_with('#') && !is_failed_cell(text));
}

/// Splits a line into its blank-separated fields, up to any comment.
class Fields {
 public:
  Fields(const LineReader& reader, std::string_view line)
      : reader_(reader), rest_(skip_blanks(line)) {}

  [[nodiscard]] bool at_end() const { return rest_.empty() || starts_comment(rest_); }

  /// Returns the next field, which is empty at the end of the line.
  std::string_view word();

  /// `what` names the field in messages.
  Count whole(std::string_view what) {
    Count number = 0;
    return take_plain(number) ? number : parse_whole_slow(what);
  }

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

  Count parse_whole_slow(std::string_view what);
  double parse_real_slow(std::string_view what);
  std::string_view required_word(std::string_view what);

  const LineReader& reader_;
  std::string_view rest_;
};

}  // namespace strake::detail
