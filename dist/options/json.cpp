// Options as a JSON object, in which a path is a dotted key or a nested object.
#include <nlohmann/json.hpp>
#include <strake/files.hpp>
#include <strake/options.hpp>

#include <map>

#include "core/io/input_file.hpp"
#include "dist/options/table.hpp"
#include "kernels/fail.hpp"

namespace strake {
namespace {

using namespace detail;
using Json = nlohmann::ordered_json;

/// Collects the options as the parser meets them, so that a bad key or too deep an object is
/// refused however much text follows.
class Collector {
 public:
  bool operator()(int depth, Json::parse_event_t event, const Json& parsed) {
    using Event = Json::parse_event_t;
    if (depth == 0 && (event == Event::array_start || event == Event::value))
      fail(ErrorCode::invalid_argument, R"(options must be a JSON object, like {{"rtol": 1e-6}})");
    if (event == Event::key) key_ = paths_.back() + parsed.get<std::string>();
    if (event == Event::array_start) refuse_nesting();
    if (event == Event::object_start) open_object(depth);
    if (event == Event::object_end) paths_.pop_back();
    if (event == Event::value) {
      const std::string key = find_option(key_).key;
      if (!values.emplace(key, parsed).second)
        fail(ErrorCode::invalid_argument, "{} is set twice", key);
    }
    return true;
  }

  std::map<std::string, Json> values;

 private:
  [[noreturn]] void refuse_nesting() const {
    fail(ErrorCode::invalid_argument, "{} must be a number or a string", find_option(key_).key);
  }
  void open_object(int depth) {
    const std::string_view name = std::string_view(key_).substr(key_.rfind('.') + 1);
    if (std::ranges::count(option_table(), name, &OptionSpec::name) > 0) refuse_nesting();
    paths_.push_back(depth == 0 ? "" : find_path(key_) + ".");
  }

  std::vector<std::string> paths_;  ///< Of the open objects, each with its final dot.
  std::string key_;
};

std::map<std::string, Json> parse_options(std::string_view text) {
  Collector collector;
  try {
    const Json whole = Json::parse(text, std::ref(collector), /*allow_exceptions=*/true,
                                   /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    constexpr std::size_t kMostShown = 240;
    const std::string_view what = error.what();
    fail(ErrorCode::invalid_argument, "the options are not valid JSON: {}",
         what.substr(what.find("] ") + 2, kMostShown));
  }
  return std::move(collector.values);
}

}  // namespace

Options& Options::set_from_json(std::string_view json) {
  if (json.size() > kMostOptionBytes) {
    fail(ErrorCode::invalid_argument, "the options are longer than the limit of {} bytes",
         kMostOptionBytes);
  }
  Options changed = *this;
  for (const auto& [key, value] : parse_options(json)) {
    if (value.is_null()) {
      changed.values_.erase(key);
    } else {
      changed.set(key, value.is_string() ? value.get<std::string>() : value.dump());
    }
  }
  return *this = std::move(changed);
}

std::string Options::to_json() const {
  Json object = Json::object();
  const auto add = [&](std::string_view key) {
    const std::string value = get(key);
    const bool is_bare =
        find_option(key).spec.kind == OptionKind::flag || number_option(*this, key);
    object[std::string(key)] = is_bare ? Json::parse(value) : Json(value);
  };
  for (const OptionSpec& spec : option_table()) add(spec.name);
  for (const auto& [key, value] : values_) {
    if (key.find('.') != std::string::npos) add(key);
  }
  return object.dump();
}

Options read_options(const std::string& path) {
  std::string text(kMostOptionBytes + 1, '\0');
  text.resize(InputFile(path).read(text.data(), text.size()));
  try {
    return Options().set_from_json(text);
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", path, error.what());
  }
}

}  // namespace strake
