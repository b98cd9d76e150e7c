// The declarations of the options, and helpers that read a tree of them.
#pragma once

#include <strake/options.hpp>

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace strake::detail {

enum class OptionKind { choice, flag, real, integer, seconds, bytes };

/// Where an option may be set besides the root of the tree.
enum OptionScope : unsigned {
  kRootOnly = 0,
  kNested = 1U << 0U,    ///< Below a path, for an inner solver.
  kPerSolve = 1U << 1U,  ///< For a single solve, with no new set-up.
};

struct OptionSpec {
  std::string_view name;
  OptionKind kind;
  std::string_view default_value;
  std::vector<std::string_view> words = {};  ///< The choices, or what may stand for a number.
  double least = 0;
  double most = std::numeric_limits<double>::max();
  unsigned scope = kNested;
  std::string_view help;
};

/// The solver's own options, and those that the preconditioners declare.
const std::vector<OptionSpec>& option_table();

/// The most inner solvers in a path. It bounds the recursion, and no practical solver needs more.
constexpr std::size_t kMaxNesting = 4;
/// The longest JSON text of options, which is far more than any tree of that depth takes.
constexpr std::size_t kMostOptionBytes = std::size_t{1} << 20U;

struct FoundOption {
  std::string key;  ///< The path and the name, in their canonical spelling.
  const OptionSpec& spec;
};
/// Refuses an unknown path or name with a suggestion.
FoundOption find_option(std::string_view name);
/// The same for a path alone. It returns the canonical spelling.
std::string find_path(std::string_view path);

/// An option's value, unless it is a word such as "auto".
std::optional<double> number_option(const Options& options, std::string_view name);
/// The value of an option that has been resolved to a small whole number.
int whole_option(const Options& options, std::string_view name);

/// Sets an option that is still "auto".
template <class Value>
void resolve_auto(Options& options, std::string_view name, Value value) {
  if (options.get(name) == "auto") options.set(name, value);
}

/// The options below the path `part`, without that path.
Options subtree(const Options& options, std::string_view part);

}  // namespace strake::detail
