// Shared by the library and the command line. It is no part of the interface.
#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace strake::detail {

inline std::size_t edit_distance(std::string_view a, std::string_view b) {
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

/// "; did you mean 'x'?" if a candidate is close to `word`, else nothing.
inline std::string suggestion(std::string_view word,
                              const std::vector<std::string_view>& candidates) {
  constexpr std::size_t kLongestCompared = 48;
  word = word.substr(0, kLongestCompared);
  std::size_t least = std::max<std::size_t>(word.size() / 3, word.size() > 3 ? 2 : 1) + 1;
  std::string best;
  for (const std::string_view candidate : candidates) {
    const bool abbreviates =
        word.size() > 3 && (candidate.starts_with(word) || word.starts_with(candidate));
    const std::size_t distance = abbreviates ? 1 : edit_distance(word, candidate);
    if (distance < least) {
      least = distance;
      best = "; did you mean '" + std::string(candidate) + "'?";
    }
  }
  return best;
}

}  // namespace strake::detail
