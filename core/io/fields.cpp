#include "core/io/fields.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace strake::detail {

bool is_failed_cell(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t\r,;"));
  const bool is_loud = std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
  return word == "#N/A" ||
         (is_loud && word.size() > 3 && (word.ends_with('!') || word.ends_with('?')));
}

std::string_view Fields::word() {
  if (at_end()) return {};
  const std::string_view field =
      rest_.substr(0, std::ranges::find_if(rest_, is_blank) - rest_.begin());
  rest_ = skip_blanks(rest_.substr(field.size()));
  return field;
}

std::string_view Fields::required_word(std::string_view what) {
  if (at_end()) reader_.refuse(fmt::format("the line ends before its {}", what));
  return word();
}

Count Fields::parse_whole_slow(std::string_view what) {
  const std::string_view field = required_word(what);
  const std::optional<Count> number = parse_whole(field);
  if (!number) {
    reader_.refuse(fmt::format("the {} {} is not a whole number of 64 bits{}", what, excerpt(field),
                               comma_advice(field)));
  }
  return *number;
}

double Fields::parse_real_slow(std::string_view what) {
  const std::string_view field = required_word(what);
  const std::optional<double> number = parse_real(field);
  if (!number) {
    reader_.refuse(
        fmt::format("the {} {} is not a number{}", what, excerpt(field), comma_advice(field)));
  }
  return *number;
}

}  // namespace strake::detail
