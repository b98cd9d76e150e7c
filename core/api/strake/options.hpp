#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace strake {

/// Settings by name, as docs/command-line.md lists them; '-' and '_' are alike in a name. A bad
/// name or value throws Error and changes nothing.
class Options {
 public:
  struct Description {
    std::string name;
    std::string values;  ///< Such as "single|double" or "SECONDS"; empty for "true" or "false".
    std::string default_value;
    std::string help;
  };
  static std::vector<Description> describe();

  Options& set(std::string_view name, std::string_view value);
  Options& set(std::string_view name, double value);
  /// Sets every member of a JSON object.
  Options& set_from_json(std::string_view json);

  [[nodiscard]] std::string get(std::string_view name) const;
  /// Every option, as a JSON object that set_from_json takes.
  [[nodiscard]] std::string to_json() const;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace strake
