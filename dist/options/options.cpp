// Checks options' values, and keeps them as canonical text.
#include <strake/options.hpp>

#include <algorithm>
#include <cmath>
#include <strake/detail/spelling.hpp>

#include "core/io/numbers.hpp"
#include "core/text.hpp"
#include "dist/options/table.hpp"
#include "kernels/fail.hpp"

namespace strake {
namespace detail {
namespace {

/// "8g" and "8gib" count in powers of 1,024, "8gb" in powers of 1,000.
std::optional<double> parse_bytes(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_of("kmgtb "), text.size());
  const std::optional<double> amount = parse_real(text.substr(0, digits));
  std::string_view unit = text.substr(digits);
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  if (!amount || unit.empty() || unit == "b") return amount;
  const std::size_t power = std::string_view("kmgt").find(unit.front());
  unit.remove_prefix(1);
  if (power == std::string_view::npos || !(unit.empty() || unit == "ib" || unit == "b")) return {};
  return std::floor(*amount * std::pow(unit == "b" ? 1000.0 : 1024.0, power + 1));
}

bool takes_numbers(OptionKind kind) {
  return kind != OptionKind::choice && kind != OptionKind::flag;
}
bool is_whole(OptionKind kind) { return kind == OptionKind::integer || kind == OptionKind::bytes; }

std::string expected_values(const OptionSpec& spec) {
  if (!takes_numbers(spec.kind)) return "one of " + join(spec.words, ", ");
  std::string range = is_whole(spec.kind)
                          ? fmt::format("a whole number from {} to {}", spec.least, spec.most)
                      : spec.most < std::numeric_limits<double>::max()
                          ? fmt::format("a number from {} to {}", spec.least, spec.most)
                          : fmt::format("a finite number, {} or more", spec.least);
  return spec.words.empty() ? range : range + ", or " + join(spec.words, ", ");
}

std::string canonical_value(const FoundOption& option, std::string_view text) {
  const OptionSpec& spec = option.spec;
  std::string value = lower_case(text);
  if (std::find(spec.words.begin(), spec.words.end(), value) != spec.words.end()) return value;
  if (takes_numbers(spec.kind)) {
    const auto number = spec.kind == OptionKind::bytes ? parse_bytes(value) : parse_real(value);
    if (number && *number >= spec.least && *number <= spec.most) {
      if (!is_whole(spec.kind)) return fmt::format("{}", *number);
      if (*number == std::floor(*number)) return fmt::format("{}", static_cast<Count>(*number));
    }
  }
  fail(ErrorCode::invalid_argument, "{} must be {}, not {}{}{}", option.key, expected_values(spec),
       excerpt(text), comma_advice(text), suggestion(value, spec.words));
}

std::string placeholder(const OptionSpec& spec) {
  switch (spec.kind) {
    case OptionKind::real:
      return "X";
    case OptionKind::integer:
      return "N";
    case OptionKind::seconds:
      return "SECONDS";
    case OptionKind::bytes:
      return "BYTES";
    case OptionKind::flag:
      return "";
    case OptionKind::choice:
      break;
  }
  return join(spec.words, "|");
}

}  // namespace

std::optional<double> number_option(const Options& options, std::string_view name) {
  return parse_real(options.get(name));
}

int whole_option(const Options& options, std::string_view name) {
  const std::optional<double> number = number_option(options, name);
  if (!number) fail(ErrorCode::internal, "the option {} is still {}", name, options.get(name));
  return static_cast<int>(*number);
}

Options subtree(const Options& options, std::string_view part) {
  const std::string prefix = fmt::format("{}.", part);
  Options below;
  for (const std::string& name : options.names()) {
    if (name.starts_with(prefix)) below.set(name.substr(prefix.size()), options.get(name));
  }
  return below;
}

}  // namespace detail

std::vector<Options::Description> Options::describe() {
  std::vector<Description> descriptions;
  for (const detail::OptionSpec& spec : detail::option_table()) {
    descriptions.push_back({std::string(spec.name), detail::placeholder(spec),
                            std::string(spec.default_value), std::string(spec.help)});
  }
  return descriptions;
}

Options& Options::set(std::string_view name, std::string_view value) {
  const detail::FoundOption option = detail::find_option(name);
  values_.insert_or_assign(option.key, detail::canonical_value(option, value));
  return *this;
}

Options& Options::set(std::string_view name, double value) {
  return set(name, fmt::format("{}", value));
}

std::string Options::get(std::string_view name) const {
  const detail::FoundOption option = detail::find_option(name);
  const auto found = values_.find(option.key);
  return found != values_.end() ? found->second : std::string(option.spec.default_value);
}

std::vector<std::string> Options::names() const {
  std::vector<std::string> keys;
  keys.reserve(values_.size());
  for (const auto& [key, value] : values_) keys.push_back(key);
  return keys;
}

}  // namespace strake
