#pragma once

#include <charconv>
#include <string_view>

#include "core/io/line_reader.hpp"
#include "core/io/numbers.hpp"

namespace strake::detail {

/// Takes a line apart into its blank-separated fields. A '%' or '#' starts a comment.
class Fields {
 public:
  Fields(const LineReader& reader, std::string_view line)
      : reader_(reader), rest_(skip_blanks(line)) {
    if (rest_.starts_with(',') || rest_.starts_with(';')) drop_row_of_empty_cells();
  }

  [[nodiscard]] bool at_end() const {
    return rest_.empty() || rest_.front() == '%' || (rest_.front() == '#' && !is_failed_cell());
  }

  /// Empty at the end.
  std::string_view word();

  /// `what` names the field in messages.
  Count whole(std::string_view what) {
    Count number = 0;
    return take_plain(number) ? number : unusual_whole(what);
  }

  /// Also takes quotes around the field, and a comma or semicolon that ends it.
  double real(std::string_view what) {
    double number = 0;
    return take_plain(number) ? number : unusual_real(what);
  }

 private:
  /// The fast path, for a field as from_chars spells it.
  template <class Number>
  bool take_plain(Number& number) {
    const char* first = rest_.data();
    const char* last = first + rest_.size();
    const auto [end, error] = std::from_chars(first, last, number);
    if (error != std::errc{} || (end != last && !is_blank(*end))) return false;
    rest_ = skip_blanks({end, static_cast<std::size_t>(last - end)});
    return true;
  }

  /// As a spreadsheet writes one. As a comment it would hide the cells after it.
  [[nodiscard]] bool is_failed_cell() const;
  void drop_row_of_empty_cells();
  Count unusual_whole(std::string_view what);
  double unusual_real(std::string_view what);
  std::string_view required_word(std::string_view what);

  const LineReader& reader_;
  std::string_view rest_;
};

}  // namespace strake::detail
