#include "core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace strake::detail {
namespace {

/// This is long enough for any number or option name, and keeps a message to about one line.
constexpr std::size_t kExcerptLength = 48;

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string excerpt(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text.substr(0, kExcerptLength)) {
    if (letter >= ' ' && letter <= '~') {
      quoted += letter;
    } else {
      quoted += fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
    }
  }
  return quoted + (text.size() > kExcerptLength ? "...'" : "'");
}

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0; !text.empty() && begin <= text.size();) {
    parts.push_back(text.substr(begin, text.find(separator, begin) - begin));
    begin += parts.back().size() + 1;
  }
  return parts;
}

std::string join(const std::vector<std::string_view>& words, std::string_view separator) {
  return fmt::to_string(fmt::join(words, separator));
}

}  // namespace strake::detail
