#include "core/io/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace strake::detail {

namespace {

/// Whether a comma beside this text cannot be a decimal comma: the text is an empty cell, has a
/// decimal point of its own, or is a word such as NaN, inf or #REF!.
bool stands_alone(std::string_view part) {
  return part.empty() || part == R"("")" || part.find_first_of(".nN#") != std::string_view::npos;
}

/// Whether the commas in a word can only be separators.
bool commas_separate(std::string_view word) {
  for (;;) {
    const std::size_t comma = word.find(',');
    if (!stands_alone(word.substr(0, comma))) return false;
    if (comma >= word.size() - 1) return true;
    word.remove_prefix(comma + 1);
  }
}

}  // namespace

bool Fields::is_spreadsheet_error() const {
  constexpr auto kErrors = std::to_array<std::string_view>(
      {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"});
  return std::ranges::any_of(kErrors,
                             [&](std::string_view error) { return rest_.starts_with(error); });
}

void Fields::drop_row_of_empty_cells() {
  const auto is_filler = [](char letter) {
    return letter == ',' || letter == ';' || is_blank(letter);
  };
  if (std::ranges::all_of(rest_, is_filler)) rest_ = {};
}

std::string_view Fields::word() {
  if (at_end()) return {};
  // The scan stops at a second comma, so that a long comma-separated line takes linear time.
  std::size_t length = 0;
  int commas = 0;
  while (length < rest_.size() && !is_blank(rest_[length]) && commas < 2) {
    const char letter = rest_[length++];
    if (letter == ';') break;
    commas += letter == ',' ? 1 : 0;
  }
  if (commas > 0 && commas_separate(rest_.substr(0, length))) length = rest_.find(',') + 1;
  const std::string_view field = rest_.substr(0, length);
  rest_ = skip_blanks(rest_.substr(length));
  return field;
}

std::string_view Fields::required_word(std::string_view what) {
  if (at_end()) reader_.refuse(fmt::format("the line ends before its {}", what));
  std::string_view field = word();
  if (field.size() > 1 && (field.ends_with(',') || field.ends_with(';'))) field.remove_suffix(1);
  if (field.size() > 2 && field.starts_with('"') && field.ends_with('"')) {
    field = field.substr(1, field.size() - 2);
  }
  return field;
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
