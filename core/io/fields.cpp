#include "core/io/fields.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace strake::detail {

std::string_view Fields::word() {
  if (at_end()) return {};
  std::size_t length = 0;
  while (length < rest_.size() && !is_blank(rest_[length]) && rest_[length++] != ';') {
  }
  const std::string_view field = rest_.substr(0, length);
  rest_ = skip_blanks(rest_.substr(length));
  return field;
}

std::string_view Fields::required_word(std::string_view what) {
  if (at_end()) reader_.refuse(fmt::format("the line ends before its {}", what));
  std::string_view field = word();
  if (field.size() > 1 && (field.ends_with(',') || field.ends_with(';'))) field.remove_suffix(1);
  return field;
}

Count Fields::unusual_whole(std::string_view what) {
  const std::string_view field = required_word(what);
  const std::optional<Count> number = parse_whole(field);
  if (!number) {
    reader_.refuse(fmt::format("the {} {} is not a whole number of 64 bits{}", what, excerpt(field),
                               comma_advice(field)));
  }
  return *number;
}

template <class R>
R Fields::unusual_real(std::string_view what) {
  const std::string_view field = required_word(what);
  const std::optional<R> number = parse_real<R>(field);
  if (!number) {
    reader_.refuse(
        fmt::format("the {} {} is not a number{}", what, excerpt(field), comma_advice(field)));
  }
  return *number;
}

template float Fields::unusual_real(std::string_view);
template double Fields::unusual_real(std::string_view);

}  // namespace strake::detail
