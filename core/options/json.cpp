// Options as a flat JSON object.
#include <nlohmann/json.hpp>
#include <strake/options.hpp>

#include <set>

#include "core/options/table.hpp"
#include "kernels/fail.hpp"

namespace strake {
namespace {

using detail::fail;
using Json = nlohmann::ordered_json;

/// Refuses nesting and unknown or repeated keys as they are met, however much text follows.
Json parse_flat_object(std::string_view text) {
  std::set<std::string_view> seen;
  std::string_view key;
  const auto inspect = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    using Event = Json::parse_event_t;
    if (depth == 0 && (event == Event::array_start || event == Event::value)) {
      fail(ErrorCode::invalid_argument, R"(options must be a JSON object, like {{"rtol": 1e-6}})");
    }
    if (depth > 0 && (event == Event::array_start || event == Event::object_start)) {
      fail(ErrorCode::invalid_argument, "{} must be a number or a string: options do not nest",
           key);
    }
    if (event == Event::key) {
      key = detail::find_option(parsed.get<std::string>()).name;
      if (!seen.insert(key).second) fail(ErrorCode::invalid_argument, "{} is set twice", key);
    }
    return true;
  };
  try {
    return Json::parse(text, inspect, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    constexpr std::size_t kMostShown = 240;
    const std::string_view what = error.what();
    fail(ErrorCode::invalid_argument, "the options are not valid JSON: {}",
         what.substr(what.find("] ") + 2, kMostShown));
  }
}

}  // namespace

Options& Options::set_from_json(std::string_view json) {
  if (json.size() > detail::kMostOptionBytes) {
    fail(ErrorCode::invalid_argument, "the options are longer than the limit of {} bytes",
         detail::kMostOptionBytes);
  }
  const Json object = parse_flat_object(json);
  Options changed = *this;
  for (const auto& [name, value] : object.items()) {
    if (value.is_null()) {
      changed.set(name, detail::find_option(name).default_value);
    } else {
      changed.set(name, value.is_string() ? value.get<std::string>() : value.dump());
    }
  }
  return *this = std::move(changed);
}

std::string Options::to_json() const {
  Json object = Json::object();
  for (const detail::OptionSpec& spec : detail::option_table()) {
    const std::string value = get(spec.name);
    const bool is_bare =
        spec.kind == detail::OptionKind::flag || detail::number_option(*this, spec.name);
    object[std::string(spec.name)] = is_bare ? Json::parse(value) : Json(value);
  }
  return object.dump();
}

}  // namespace strake
