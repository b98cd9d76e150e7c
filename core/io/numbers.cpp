#include "core/io/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <string>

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
