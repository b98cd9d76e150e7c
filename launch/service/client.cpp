#include <fmt/core.h>
#include <httplib.h>

#include <csignal>
#include <filesystem>

#include "order.hpp"
#include "outputs.hpp"
#include "paths.hpp"
#include "service.hpp"
#include "socket_file.hpp"
#include "whole_files.hpp"

namespace strake::cli {
namespace {

namespace fs = std::filesystem;

struct Part {
  std::string name;
  std::string content;
  std::string file_name{};  ///< Empty for a plain field.
};
using Form = std::vector<Part>;

/// Converts to cpp-httplib's list of parts, whose name differs between its versions.
struct Multipart {
  const Form& form;

  template <class Item>
  operator std::vector<Item>() const {  // NOLINT(google-explicit-constructor)
    std::vector<Item> items;
    for (const Part& part : form) items.push_back({part.name, part.content, part.file_name, ""});
    return items;
  }
};

Part upload(const std::string& field, const std::string& path, Role role = Role::vectors) {
  std::error_code ignored;
  std::optional<std::string> text = text_in_place_of(path, role);
  if (!text && !fs::exists(path, ignored))
    throw Error(ErrorCode::invalid_input, "there is no file '" + path + "'");
  if (fs::is_directory(path, ignored))
    throw Error(ErrorCode::invalid_input, "cannot read " + path + ": it is a folder");
  if (fs::is_regular_file(path, ignored) && fs::file_size(path, ignored) > kMostBodyBytes)
    throw Error(ErrorCode::invalid_input, path + " is 2 GiB or more, which is too much to send");
  std::string name = path.substr(0, 1000);  // It goes into a header, between quotes.
  std::ranges::replace_if(
      name, [](char c) { return c == '"' || c == ';' || c == '\\' || (c >= 0 && c < ' '); }, '?');
  return {field, text ? std::move(*text) : contents_of(path), name};
}

class Server {
 public:
  explicit Server(const std::string& path) : path_(path), client_(socket_address(path), 80) {
    constexpr std::chrono::hours kLongestSolve(24 * 20);
    std::signal(SIGPIPE, SIG_IGN);
    client_.set_address_family(AF_UNIX);
    client_.set_default_headers({{"Host", "localhost"}, {"Accept-Encoding", "identity"}});
    client_.set_read_timeout(kLongestSolve);
    client_.set_write_timeout(std::chrono::minutes(10));
  }

  Json status() {
    client_.set_read_timeout(std::chrono::seconds(30));
    return body_of(client_.Get("/v1/status"));
  }
  Json stop() { return body_of(client_.Post("/v1/stop")); }
  Json solve(const Form& form) { return body_of(client_.Post("/v1/solve", Multipart{form})); }

 private:
  [[nodiscard]] Json body_of(const httplib::Result& result) const {
    if (!result && result.error() == httplib::Error::Connection)
      throw Error(ErrorCode::unavailable, "no server is listening at " + path_);
    if (!result)
      throw Error(ErrorCode::communication, "the server at " + path_ + " gave no answer");
    Json body = Json::parse(result->body, nullptr, false);
    if (!body.is_object() || !body.contains("status"))
      throw Error(ErrorCode::communication, "what listens at " + path_ + " is not Strake");
    if (body.at("status") != "error") return body;
    auto code = ErrorCode::invalid_argument;
    while (code != ErrorCode::internal && body.at("error").at("code") != to_string(code))
      code = static_cast<ErrorCode>(static_cast<int>(code) + 1);
    throw Refusal(result->status, code, body.at("error").at("message"));
  }

  std::string path_;
  httplib::Client client_;
};

/// A generator's name is passed on, and a file is uploaded.
Part matrix_part(const std::string& field, const std::string& name, Role role = Role::matrix) {
  std::error_code ignored;
  const bool is_generator = !fs::exists(file_of(name), ignored) &&
                            name.find(':') != std::string::npos &&
                            name.find('/') == std::string::npos;
  return is_generator ? Part{field, name} : upload(field, name, role);
}

/// Returns every field of the request except the matrix.
Form form_for(const Arguments& arguments) {
  const Arguments::Solve& solve = arguments.solve;
  const Options options =
      with_flags(arguments.config ? read_options(*arguments.config) : Options(), arguments);
  Form form{
      {"options", options.to_json()},
      {"solution", arguments.output ? "true" : "false"},
      {"repeat", std::to_string(solve.repeat)},
      names_rhs_file(solve.rhs) ? upload("rhs", solve.rhs, Role::rhs) : Part{"rhs", solve.rhs}};
  if (solve.x0) form.push_back(upload("x0", *solve.x0, Role::guess));
  if (solve.near_nullspace) form.push_back(upload("near_nullspace", *solve.near_nullspace));
  if (solve.nullspace) form.push_back(upload("nullspace", *solve.nullspace));
  if (solve.precond_matrix) form.push_back(matrix_part("precond_matrix", *solve.precond_matrix));
  if (solve.fields) form.push_back(upload("fields", *solve.fields));
  if (solve.schur_matrix) form.push_back(matrix_part("schur_matrix", *solve.schur_matrix));
  if (solve.gradient) form.push_back(matrix_part("gradient", *solve.gradient));
  if (solve.coordinates)
    form.push_back(matrix_part("coordinates", *solve.coordinates, Role::vectors));
  if (solve.checkpoint) form.push_back({"checkpoint", fs::absolute(*solve.checkpoint)});
  if (solve.history) form.push_back({"history", names_plot(*solve.history) ? "svg" : "csv"});
  return form;
}

/// The server reads the matrix itself, in parallel, if it sees the very file that the client does.
Json solve_with_matrix(Server& server, Form form, const std::string& matrix) {
  std::error_code error;
  const std::string whole_path = fs::canonical(matrix, error);
  if (!fs::exists(file_of(matrix), error) || fs::is_regular_file(whole_path, error)) {
    form.push_back({"matrix", whole_path.empty() ? matrix : whole_path});
    form.push_back({"stamp", stamp_of(matrix)});
    try {
      return server.solve(form);
    } catch (const Refusal& refusal) {
      if (refusal.status != 409) throw;
    }
    form.resize(form.size() - 2);
  }
  form.push_back(upload("matrix", matrix, Role::matrix));
  return server.solve(form);
}

ExitStatus solve(Server& server, const Arguments& arguments, Printer& printer) {
  check_paths(arguments, printer);
  Json report = solve_with_matrix(server, form_for(arguments), arguments.matrix);
  for (const Json& warning : report.value("warnings", Json::array())) printer.warning(warning);
  write_results(report.at("status").get<std::string>(), report.at("residual"),
                report.at("checkpoint_error"), printer, [&] {
                  if (arguments.output)
                    write_array(*arguments.output, report.at("solution").get_ref<std::string&>());
                  if (arguments.solve.history)
                    write_history(*arguments.solve.history,
                                  report.at("history").get<std::string>());
                });
  report.erase("solution");
  report.erase("history");
  report.erase("warnings");
  printer.report(compact(report));
  return report.at("status") == "converged" ? kDone : kAnswerIsNo;
}

std::string text_of_status(const Json& status) {
  std::string text = fmt::format(
      "status   {}{}, {} in the queue\nranks    {}, device {}, transport {}\nsystems  {}\n",
      word(status, "status"), status.at("busy") ? ", busy" : "", word(status, "queue"),
      word(status, "ranks"), word(status, "device"), word(status, "transport"),
      status.at("systems").size());
  for (const Json& system : status.at("systems")) {
    text += fmt::format("  {}  {} x {}  {}{}\n", word(system, "id"), word(system, "rows"),
                        word(system, "cols"), word(system, "matrix"),
                        system.at("set_up") ? "" : ", not set up");
  }
  for (const Json& rank : status.at("devices")) {
    text += fmt::format("rank {:<4}{}, {}: {:.1f} MiB in use, {:.1f} MiB resident\n",
                        word(rank, "rank"), word(rank, "host"), word(rank, "name"),
                        rank.at("device_bytes").get<double>() / 0x1p20,
                        rank.at("resident_bytes").get<double>() / 0x1p20);
  }
  return text;
}

}  // namespace

ExitStatus run_client(const Arguments& arguments, Printer& printer) {
  Server server(arguments.server.value_or(""));
  if (arguments.command == "solve") return solve(server, arguments, printer);
  const Json status = arguments.command == "stop" ? server.stop() : server.status();
  printer.either(status.dump(2),
                 arguments.command == "stop" ? "stopped\n" : text_of_status(status));
  return kDone;
}

}  // namespace strake::cli
