#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace strake {

/// Settings by name, as docs/command-line.md lists them. In a name, '-' and '_' are alike.
///
/// The options form a tree. An inner solver has the same names as the outer one, below a path:
/// "coarse.precond" is the option precond of multigrid's coarse solver. A bad path, name or value
/// throws Error and changes nothing.
class Options {
 public:
  struct Description {
    std::string name;
    std::string values;  ///< Such as "single|double" or "SECONDS"; empty for "true" or "false".
    std::string default_value;
    std::string help;
  };
  /// The options at the root of the tree.
  static std::vector<Description> describe();

  Options& set(std::string_view name, std::string_view value);
  Options& set(std::string_view name, double value);
  /// Sets every member of a JSON object, in which a path is a dotted key or a nested object. The
  /// value null restores the default.
  Options& set_from_json(std::string_view json);

  [[nodiscard]] std::string get(std::string_view name) const;
  /// The names that have been set, with their paths, in alphabetical order.
  [[nodiscard]] std::vector<std::string> names() const;
  /// Every option of the root and those set below it, as a JSON object that set_from_json takes.
  [[nodiscard]] std::string to_json() const;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace strake
