#include "core/io/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "core/io/line_reader.hpp"

namespace strake::detail {
namespace {

template <class Number>
std::errc parse_all(std::string_view text, Number& number) {
  const char* first = text.data();
  const char* last = first + text.size();
  const auto [end, error] = std::from_chars(first, last, number);
  return end == last ? error : std::errc::invalid_argument;
}

}  // namespace

std::optional<double> parse_real(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string plain(text);
  std::replace_if(
      plain.begin(), plain.end(), [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
  double number = 0;
  const std::errc error = parse_all(plain, number);
  if (error == std::errc{}) return number;
  if (error != std::errc::result_out_of_range) return {};
  long double wide = 0;
  if (parse_all(plain, wide) == std::errc{} && std::fabs(wide) < 1)
    return static_cast<double>(wide);
  const bool is_tiny = wide == 0 && plain.find('-', 1) != std::string::npos;
  return std::copysign(is_tiny ? 0 : std::numeric_limits<double>::infinity(),
                       plain[0] == '-' ? -1 : 1);
}

std::optional<ParsedNumber> parse_complex(std::string_view text) {
  if (double plain = 0; parse_all(text, plain) == std::errc{}) return ParsedNumber{plain};
  if (const std::optional<double> real = parse_real(text)) return ParsedNumber{*real};
  const auto both = [](std::string_view real,
                       std::string_view imaginary) -> std::optional<ParsedNumber> {
    const std::array parts{parse_real(trimmed(real)), parse_real(trimmed(imaginary))};
    if (!parts[0] || !parts[1]) return {};
    return ParsedNumber{*parts[0], *parts[1], true};
  };
  if (text.size() > 1 && text.front() == '(' && text.back() == ')') {
    text = trimmed(text.substr(1, text.size() - 2));
    if (const std::size_t comma = text.find(','); comma != std::string_view::npos)
      return both(text.substr(0, comma), text.substr(comma + 1));
  }
  if (text.ends_with("im")) text.remove_suffix(1);
  if (!text.ends_with('i') && !text.ends_with('j')) return {};
  text.remove_suffix(1);
  // The imaginary part starts at the first sign that neither leads nor belongs to an exponent.
  std::size_t sign = text.find_first_of("+-", 1);
  while (sign != std::string_view::npos &&
         std::string_view("eEdD").find(text[sign - 1]) != std::string_view::npos)
    sign = text.find_first_of("+-", sign + 1);
  if (sign == std::string_view::npos) return both("0", text);
  // Older NumPy writes "1+-2j", so the part may have a sign of its own.
  std::optional<ParsedNumber> number = both(text.substr(0, sign), text.substr(sign + 1));
  if (number && text[sign] == '-') number->imaginary = -number->imaginary;
  return number;
}

std::optional<Count> parse_whole(std::string_view text) {
  Count whole = 0;
  if (parse_all(text, whole) == std::errc{}) return whole;
  const std::optional<double> number = parse_real(text);
  if (!number || *number != std::floor(*number) || !(std::fabs(*number) <= 0x1p53)) return {};
  return static_cast<Count>(*number);
}

std::string_view comma_advice(std::string_view text) {
  if (text.find(',') == std::string_view::npos) return "";
  return "; write a point for a decimal comma, and put spaces between numbers";
}

}  // namespace strake::detail
