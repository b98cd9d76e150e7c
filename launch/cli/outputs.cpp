#include "outputs.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <filesystem>

namespace strake::cli {
namespace {

/// Either may be yet to be made.
bool is_same_file(const std::string& path, const std::string& other) {
  namespace fs = std::filesystem;
  std::error_code missing;
  if (fs::exists(path, missing))
    return fs::is_regular_file(path, missing) && fs::equivalent(path, other, missing);
  return fs::weakly_canonical(fs::absolute(path, missing), missing) ==
         fs::weakly_canonical(fs::absolute(other, missing), missing);
}

void refuse_overwriting(const std::optional<std::string>& output,
                        const std::vector<std::optional<std::string>>& others,
                        const std::string& what) {
  if (!output) return;
  const std::string& path = *output;
  if (std::ranges::any_of(others,
                          [&](const auto& other) { return other && is_same_file(*other, path); }))
    throw Error(ErrorCode::invalid_argument, "the output " + path + " is " + what);
}

}  // namespace

bool names_plot(const std::string& history) {
  return strcasecmp(std::filesystem::path(history).extension().c_str(), ".svg") == 0;
}

void check_outputs(const Arguments& arguments) {
  const Arguments::Solve& solve = arguments.solve;
  std::vector<std::optional<std::string>> inputs{arguments.matrix, arguments.config,
                                                 solve.near_nullspace};
  if (names_rhs_file(solve.rhs)) inputs.emplace_back(solve.rhs);
  refuse_overwriting(arguments.output, inputs, "one of the inputs");
  inputs.push_back(solve.x0);
  refuse_overwriting(solve.history, inputs, "one of the inputs");
  refuse_overwriting(solve.checkpoint, inputs, "one of the inputs");
  refuse_overwriting(solve.history, {arguments.output, solve.checkpoint}, "named twice");
  refuse_overwriting(solve.checkpoint, {arguments.output}, "named twice");
  if (solve.history) check_writable(*solve.history);
}

void write_results(std::string_view status, double residual, const std::string& checkpoint_error,
                   const Printer& printer, const std::function<void()>& write) {
  try {
    write();
    if (checkpoint_error.empty()) return;
    if (status != "converged") throw Error(ErrorCode::io, checkpoint_error);
    printer.note("warning: " + checkpoint_error);
  } catch (const Error& error) {
    throw Error(error.code(),
                fmt::format("{}; the solve had ended as {}, with a residual of {:.3e}",
                            error.what(), status, residual));
  }
}

}  // namespace strake::cli
