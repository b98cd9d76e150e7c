#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace strake::detail {
namespace {

constexpr std::size_t kExcerptLength = 48;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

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

std::string suggestion(std::string_view word, const std::vector<std::string_view>& candidates) {
  word = word.substr(0, kExcerptLength);
  std::size_t least = std::max<std::size_t>(word.size() / 3, word.size() > 3 ? 2 : 1) + 1;
  std::string best;
  for (const std::string_view candidate : candidates) {
    const bool abbreviates =
        word.size() > 3 && (candidate.starts_with(word) || word.starts_with(candidate));
    const std::size_t distance = abbreviates ? 1 : edit_distance(word, candidate);
    if (distance < least) {
      least = distance;
      best = fmt::format("; did you mean '{}'?", candidate);
    }
  }
  return best;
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
  std::string joined;
  for (const std::string_view word : words) {
    joined.append(joined.empty() ? "" : separator).append(word);
  }
  return joined;
}

}  // namespace strake::detail
