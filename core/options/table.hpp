#pragma once

#include <strake/options.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace strake::detail {

enum class OptionKind { choice, flag, real, integer, seconds, bytes };

struct OptionSpec {
  std::string_view name;
  OptionKind kind;
  std::string_view default_value;
  std::vector<std::string_view> words;  ///< The choices, or what may stand for a number.
  double least;
  double most;
  std::string_view help;
};

const std::vector<OptionSpec>& option_table();

/// Refuses an unknown name with a suggestion.
const OptionSpec& find_option(std::string_view name);

/// An option's value, unless it is a word such as "auto".
std::optional<double> number_option(const Options& options, std::string_view name);
/// Of an option that holds a small whole number by now.
int whole_option(const Options& options, std::string_view name);

/// The longest JSON text of options.
constexpr std::size_t kMostOptionBytes = std::size_t{1} << 20U;

}  // namespace strake::detail
