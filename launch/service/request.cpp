#include "request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strake/files.hpp>
#include <strake/options.hpp>

#include <charconv>
#include <filesystem>
#include <random>
#include <regex>

#include "arguments.hpp"
#include "whole_files.hpp"

namespace strake::cli {
namespace {

constexpr int kMostNesting = 8;

[[noreturn]] void refuse(const std::string& message, int status = 400) {
  throw Refusal(status, ErrorCode::invalid_argument, message);
}

std::string new_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

Order route(const std::string& method, const std::string& path) {
  struct Route {
    const char* method;
    std::regex path;
    Action action;
  };
  static const std::array routes{
      Route{"POST", std::regex("/v1/systems"), Action::create},
      Route{"POST", std::regex("/v1/systems/([^/]{1,64})/solve"), Action::solve},
      Route{"PUT", std::regex("/v1/systems/([^/]{1,64})/values"), Action::set_values},
      Route{"DELETE", std::regex("/v1/systems/([^/]{1,64})"), Action::remove},
      Route{"POST", std::regex("/v1/solve"), Action::solve_once},
      Route{"POST", std::regex("/v1/stop"), Action::stop},
      Route{"GET", std::regex("/v1/status"), Action::status}};
  for (const Route& known : routes) {
    std::smatch match;
    if (!std::regex_match(path, match, known.path)) continue;
    if (method != known.method)
      refuse(fmt::format("{} takes {}, not {}", path, known.method, method), 405);
    return {known.action, match.size() > 1 ? match.str(1) : new_id(), {}, "", ""};
  }
  refuse("there is no route " + path.substr(0, 200), 404);
}

bool makes_system(Action action) {
  return action == Action::create || action == Action::solve_once;
}

/// The fields that a route takes. A body that is neither JSON nor a form is an upload for the
/// first.
std::vector<std::string> fields_of(Action action) {
  std::vector<std::string> of_system(kSystemFiles.begin(), kSystemFiles.end());
  of_system.insert(of_system.end(), {"complex", "stamp"});
  if (action == Action::create) return of_system;
  if (action == Action::set_values) return {"values", "encoding", "target"};
  std::vector<std::string> fields{"rhs",     "x0",         "encoding", "solution",
                                  "history", "checkpoint", "repeat"};
  if (action == Action::solve) return fields;
  if (action != Action::solve_once) return {};
  fields.insert(fields.begin(), of_system.begin(), of_system.end());
  return fields;
}

void check_choices(const Order& order) {
  const std::map<std::string, std::vector<std::string>> choices{
      {"complex", {"true", "false"}},
      {"solution", {"true", "false"}},
      {"encoding", {"market", "raw", "raw-double"}},
      {"target", {"matrix", "precond_matrix", "schur_matrix"}},
      {"history", {"csv", "svg"}}};
  for (const auto& [field, words] : choices) {
    if (std::ranges::count(words, order.find(field).value_or(words.front())) == 0)
      refuse(fmt::format("{} is {}", field, fmt::join(words, " or ")));
  }
  const std::string text = order.find("repeat").value_or("1");
  int repeat = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), repeat).ptr;
  if (end != text.data() + text.size() || repeat < 1 || repeat > kMostRepeats)
    refuse(fmt::format("repeat is a whole number from 1 to {}", kMostRepeats));
  if (repeat > 1 && order.find("checkpoint")) refuse("a checkpoint does not go with repeat");
  if (order.is_raw() && order.find("history")) refuse("a raw reply has no room for a history");
}

bool is_per_solve(std::string name) {
  std::ranges::replace(name, '-', '_');
  return std::ranges::count(kPerSolveOptions, name) > 0;
}

[[noreturn]] void refuse_field(const std::string& field, Action action) {
  const std::string advice = action == Action::solve
                                 ? fmt::format("a solve takes the options {}, and the others",
                                               fmt::join(kPerSolveOptions, ", "))
                                 : "options";
  refuse(fmt::format("this route has no field '{}'; {} are given when a system is made",
                     field.substr(0, 64), advice));
}

/// The options of a solve with a held system, which replace the system's own.
std::string overrides_of(const Options& options) {
  Json overrides = Json::object();
  for (const std::string& name : options.names()) {
    if (!is_per_solve(name)) refuse_field(name, Action::solve);
    overrides[name] = options.get(name);
  }
  return overrides.dump();
}

/// Keeps the per-solve options out of a cached system's, so that requests that differ only in them
/// share one set-up.
void split_options(const Options& options, Order& order) {
  Json of_set_up = Json::parse(options.to_json());
  Json overrides = Json::object();
  for (const char* name : kPerSolveOptions) {
    if (options.get(name) != Options().get(name)) overrides[name] = options.get(name);
    of_set_up.erase(name);
  }
  order.fields["options"] = of_set_up.dump();
  order.fields["overrides"] = overrides.dump();
}

}  // namespace

Request::Request(const httplib::Request& http)
    : order_(route(http.method, http.path)),
      declares_body_(http.has_header("Content-Type") || http.has_header("Transfer-Encoding")) {
  for (const auto& [field, value] : http.params) set(field, value);
  const std::string length = http.get_header_value("Content-Length");
  std::uint64_t bytes = 0;
  const auto parsed = std::from_chars(length.data(), length.data() + length.size(), bytes);
  if (parsed.ec == std::errc::result_out_of_range || bytes > kMostBodyBytes)
    refuse("the body is 2 GiB or more; give a path instead", 413);
  if (parsed.ptr != length.data() + length.size()) refuse("the Content-Length is no number");
}

void Request::set(const std::string& field, std::string value) {
  if (order_.fields.size() >= kMostFields) refuse("there are over 100 fields", 413);
  if (value.find('\0') != std::string::npos) refuse("a field holds a zero byte");
  if (!order_.fields.emplace(field, std::move(value)).second)
    refuse("the field '" + field.substr(0, 64) + "' is given twice");
}

/// A nested object holds an inner solver's options, which become fields with dotted names.
void Request::take_member(const std::string& field, const Json& value) {
  if (value.is_array())
    refuse("the field '" + field.substr(0, 64) + "' cannot be an array; upload a file");
  if (value.is_object() && !value.empty() && field != "options") {
    for (const auto& [name, inner] : value.items())
      take_member(fmt::format("{}.{}", field, name), inner);
  } else if (!value.is_null()) {
    set(field, value.is_string() ? value.get<std::string>() : value.dump());
  }
}

void Request::take_json(const std::string& text) {
  const auto limit_nesting = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kMostNesting) refuse("the JSON is nested over 8 deep");
    return true;
  };
  try {
    const Json object = Json::parse(text, limit_nesting);
    if (!object.is_object()) refuse("the JSON must be an object");
    for (const auto& [field, value] : object.items()) take_member(field, value);
  } catch (const Json::exception& error) {
    refuse(std::string("the body is no valid JSON: ") + std::string(error.what()).substr(0, 300));
  }
}

void Request::read_body(const httplib::Request& http, const httplib::ContentReader& reader) {
  const std::vector<std::string> fields = fields_of(order_.action);
  body_.read(http, reader, fields.empty() ? "" : fields.front(), order_.is_raw());
  for (const Body::Part& part : body_.parts()) {
    if (part.field.empty()) {
      take_json(part.text);
    } else {
      set(part.field, part.upload ? part.upload->path() : part.text);
    }
  }
}

/// Any field that is not the route's own is taken for an option.
void Request::gather_options() {
  const Action action = order_.action;
  const std::vector<std::string> own = fields_of(action);
  Options options;
  if (const auto text = order_.find("options");
      text && (makes_system(action) || action == Action::solve)) {
    options.set_from_json(*text);
    order_.fields.erase("options");
  }
  std::erase_if(order_.fields, [&](const auto& field) {
    const auto& [name, value] = field;
    const bool is_nullspace_word = name == "nullspace" && !names_nullspace_file(value);
    if (std::ranges::count(own, name) > 0 && !is_nullspace_word) return false;
    if (!makes_system(action) && !(action == Action::solve && is_per_solve(name)))
      refuse_field(name, action);
    options.set(name, value);
    return true;
  });
  if (action == Action::create) order_.fields["options"] = options.to_json();
  if (action == Action::solve) order_.fields["overrides"] = overrides_of(options);
  if (action == Action::solve_once) split_options(options, order_);
}

/// Refuses a pipe or a device, since reading one could hold up every request.
void Request::check_file(const std::string& field) const {
  namespace fs = std::filesystem;
  const std::string path = order_.find(field).value_or("");
  std::error_code ignored;
  const fs::file_status found = fs::status(path, ignored);
  if (fs::exists(found) && !fs::is_regular_file(found) && !fs::is_directory(found))
    refuse(fmt::format("the {} {} is no plain file; upload it", field, path));
}

std::string Request::identity_of(const std::string& field) const {
  const std::string path = order_.find(field).value_or("");
  if (body_.upload_at(path) == nullptr) return path + '\n' + stamp_of(file_of(path)) + '\n';
  const std::string bytes = contents_of(path);
  return fmt::format("{} bytes, {}\n", bytes.size(), std::hash<std::string>()(bytes));
}

/// curl sends an empty body for a file that it cannot read, and no default may stand in for that.
void Request::check_body_is_not_empty() const {
  const std::vector<std::string> fields = fields_of(order_.action);
  if (!declares_body_ || !body_.parts().empty() || fields.empty()) return;
  const std::string wanted = order_.action == Action::solve_once ? "rhs" : fields.front();
  if (order_.find(wanted)) return;
  throw Error(ErrorCode::invalid_input,
              fmt::format("the body is empty, and the query names no {}; was the file to be "
                          "sent missing or empty?",
                          order_.find(fields.front()) ? wanted : fields.front()));
}

const Order& Request::complete() {
  check_body_is_not_empty();
  gather_options();
  check_choices(order_);
  for (const char* field : kSystemFiles) check_file(field);
  for (const char* field : {"rhs", "x0", "values"}) check_file(field);
  if (order_.action == Action::set_values && !order_.find("values")) refuse("give the values");
  if (!makes_system(order_.action)) return order_;
  const std::string matrix = order_.find("matrix").value_or("");
  if (matrix.empty())
    refuse("give a matrix: a path, a generator such as poisson7:64, or an upload");
  if (const auto stamp = order_.find("stamp"); stamp && *stamp != stamp_of(matrix))
    refuse("the server does not see the same file at " + matrix, 409);
  order_.name = body_.upload_at(matrix) != nullptr ? body_.upload_at(matrix)->name : matrix;
  if (order_.action == Action::solve_once) {
    for (const char* field : kSystemFiles) order_.identity += identity_of(field);
    order_.identity += order_.fields["options"];
  }
  return order_;
}

}  // namespace strake::cli
