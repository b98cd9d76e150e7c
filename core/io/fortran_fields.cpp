#include "core/io/fortran_fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "core/io/numbers.hpp"
#include "core/text.hpp"

namespace strake::detail {
namespace {

std::string without_blanks(std::string_view text) {
  std::string kept = lower_case(text);
  std::erase_if(kept, is_blank);
  return kept;
}

}  // namespace

std::optional<FortranFormat> FortranFormat::parse(std::string_view text) {
  static const std::regex pattern(
      R"(\((?:(-?\d{1,2})p,?)?(\d{0,4})\(?(?:(\d{1,3})x,)?(?:(-?\d{1,2})p,?)?)"
      R"((?:e[sn]?|[dfgi])(\d{1,3})(?:\.\d{1,3})?(?:e\d)?\){1,2})");
  const std::string plain = without_blanks(text);
  std::smatch parts;
  if (!std::regex_match(plain, parts, pattern)) return {};
  const auto part = [&](int which, int usual) {
    return parts.length(which) > 0 ? std::stoi(parts[which]) : usual;
  };
  const FortranFormat format{.per_line = part(2, 1),
                             .width = part(3, 0) + part(5, 0),
                             .is_scaled = part(1, 0) != 0 || part(4, 0) != 0};
  return format.per_line > 0 && format.width > 0 ? std::optional(format) : std::nullopt;
}

FortranFields::FortranFields(const FileName& path, Count lines_before, FortranFormat format,
                             Count count, std::string_view what)
    : reader_(path), format_(format), count_(count), what_(what) {
  for (std::string_view line; count > 0 && reader_.line_number() < lines_before;) {
    if (!reader_.next(line)) refuse_early_end();
  }
}

double FortranFields::real() {
  if (taken_ % format_.per_line == 0) read_line();
  return numbers_[taken_++ % format_.per_line];
}

Count FortranFields::whole() {
  const double number = real();
  if (number != std::floor(number) || std::fabs(number) > 0x1p53) {
    reader_.refuse(fmt::format("{} is among the {}, but is not a whole number", number, what_));
  }
  return static_cast<Count>(number);
}

void FortranFields::read_line() {
  std::string_view line;
  if (!reader_.next(line)) refuse_early_end();
  const auto expected =
      static_cast<std::size_t>(std::min<Count>(format_.per_line, count_ - taken_));
  // Try splitting at blanks first, since some programs write narrower fields than they declare.
  if (!split_at_blanks(line, expected)) split_by_width(line, expected);
}

bool FortranFields::split_at_blanks(std::string_view line, std::size_t expected) {
  numbers_.clear();
  for (line = skip_blanks(line); !line.empty() && numbers_.size() < expected;) {
    const std::size_t length = std::find_if(line.begin(), line.end(), is_blank) - line.begin();
    const std::optional<double> number = parse(line.substr(0, length));
    if (!number) return false;
    numbers_.push_back(*number);
    line = skip_blanks(line.substr(length));
  }
  return line.empty() && numbers_.size() == expected;
}

void FortranFields::split_by_width(std::string_view line, std::size_t expected) {
  numbers_.clear();
  while (numbers_.size() < expected) {
    const std::string_view field = line.substr(0, format_.width);
    line.remove_prefix(field.size());
    if (skip_blanks(field).empty()) {
      reader_.refuse(fmt::format("the line has {} of the {} where its format calls for {}",
                                 numbers_.size(), what_, expected));
    }
    const std::optional<double> number = parse(field);
    if (!number) {
      reader_.refuse(
          fmt::format("{} is among the {}, but is not a number{}{}", excerpt(field), what_,
                      format_.is_scaled ? " with the exponent that a scale factor needs" : "",
                      comma_advice(field)));
    }
    numbers_.push_back(*number);
  }
}

std::optional<double> FortranFields::parse(std::string_view field) const {
  field = skip_blanks(field);
  while (!field.empty() && is_blank(field.back())) field.remove_suffix(1);
  std::string text = lower_case(field);
  std::size_t exponent = text.find_first_of("ed");
  if (exponent != std::string::npos) {
    if (text.substr(exponent + 1, 1) == " ") text[exponent + 1] = '+';  // 1.0D 00
  } else if (text.find('.') != std::string::npos) {
    exponent = text.find_first_of("+-", 1);  // 1.0-100
    if (exponent != std::string::npos) text.insert(exponent, 1, 'e');
  }
  const std::optional<double> number = parse_real(text);
  // Under a scale factor, Fortran would scale a number without an exponent, and C would not.
  const bool is_ambiguous =
      format_.is_scaled && exponent == std::string::npos && number && std::isnormal(*number);
  return is_ambiguous ? std::nullopt : number;
}

void FortranFields::refuse_early_end() const {
  reader_.refuse(fmt::format("the file ends early: the header promises {} {}, but the file has {}",
                             count_, what_, taken_));
}

}  // namespace strake::detail
