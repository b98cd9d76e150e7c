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

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    shown += code < ' ' || code >= 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return shown;
}

std::string excerpt(std::string_view text) {
  return fmt::format("'{}{}'", printable(text.substr(0, kExcerptLength)),
                     text.size() > kExcerptLength ? "..." : "");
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
