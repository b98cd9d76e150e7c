#include "paths.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "errors.hpp"

namespace strake::cli {
namespace {

namespace fs = std::filesystem;

struct Target {
  std::string path;
  Output output;
  std::optional<std::string> may_replace{};  ///< The one input that it may overwrite.
};

bool is_open_as(const std::string& path, int descriptor) {
  struct stat file {};
  struct stat stream {};
  return stat(path.c_str(), &file) == 0 && fstat(descriptor, &stream) == 0 &&
         file.st_dev == stream.st_dev && file.st_ino == stream.st_ino;
}

/// Whether the path leads to standard output, under any name. /dev/null and a terminal that shows
/// both streams count only if named /dev/stdout, since moving the report would gain nothing there.
bool is_standard_output(const std::string& path) {
  if (path == "/dev/stdout") return true;
  if (!is_open_as(path, STDOUT_FILENO)) return false;
  std::error_code ignored;
  return !fs::is_character_file(path, ignored) ||
         (isatty(STDOUT_FILENO) != 0 && !is_open_as(path, STDERR_FILENO));
}

std::vector<Target> targets_of(const Arguments& arguments) {
  std::vector<Target> targets;
  const std::string output = arguments.output.value_or("");
  if (arguments.command == "slice") {
    for (const std::string& path : slice_paths(output)) targets.push_back({path, Output::matrix});
  } else if (arguments.command == "convert") {
    targets.push_back({output, Output::matrix, arguments.matrix});
  } else if (arguments.output) {
    targets.push_back({output, arguments.command == "info" ? Output::picture : Output::vectors,
                       arguments.solve.x0});
  }
  if (arguments.solve.history) targets.push_back({*arguments.solve.history, Output::history});
  if (arguments.solve.checkpoint)
    targets.push_back({*arguments.solve.checkpoint, Output::checkpoint});
  return targets;
}

/// Returns the paths of all inputs, leaving out one occurrence of `except`.
std::vector<std::string> inputs_of(const Arguments& arguments,
                                   const std::optional<std::string>& except) {
  const Arguments::Solve& solve = arguments.solve;
  std::vector<std::string> inputs{arguments.matrix};
  if (names_rhs_file(solve.rhs)) inputs.push_back(solve.rhs);
  for (const std::optional<std::string>& path :
       {arguments.config, solve.x0, solve.precond_matrix, solve.near_nullspace, solve.nullspace,
        solve.fields, solve.schur_matrix, solve.gradient, solve.coordinates}) {
    if (path) inputs.push_back(*path);
  }
  for (const Step& step : arguments.convert.steps) {
    if (step.name == "merge-upper" && !is_same_file(step.value, arguments.matrix))
      inputs.push_back(step.value);
  }
  if (except) inputs.erase(std::ranges::find(inputs, *except));
  return inputs;
}

bool is_existing_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

void check_against_inputs(const Target& target, const Arguments& arguments) {
  // Standard output is appended to, which would corrupt even a file that may be replaced.
  const auto except = is_standard_output(target.path) ? std::nullopt : target.may_replace;
  for (const std::string& input : inputs_of(arguments, except)) {
    if (is_same_file(file_of(input), target.path))
      refuse_argument(fmt::format("the output {} is one of the inputs", target.path));
  }
  if (except && is_existing_file(target.path) && is_same_file(file_of(*except), target.path) &&
      holds_several_objects(target.path)) {
    refuse_argument(fmt::format(
        "the output {} is one of the inputs, and holds more than would be written back, such as a "
        "vector after its matrix; give the output another name",
        target.path));
  }
}

/// Refuses the matrix's own file as a source of vectors, unless vectors follow the matrix in it.
/// Otherwise the matrix's columns would be read as the vectors.
void check_vectors_follow(const std::string& path, const std::string& matrix) {
  if (is_existing_file(path) && is_same_file(path, matrix) && !holds_several_objects(path)) {
    throw Error(ErrorCode::invalid_input,
                path + " holds the matrix, and no right-hand side or other vector follows it");
  }
}

}  // namespace

bool is_same_file(const std::string& path, const std::string& other) {
  std::error_code missing;
  if (fs::exists(path, missing))
    return fs::is_regular_file(path, missing) && fs::equivalent(path, other, missing);
  const fs::path place = fs::weakly_canonical(fs::absolute(path, missing), missing);
  return !place.empty() && place == fs::weakly_canonical(fs::absolute(other, missing), missing);
}

std::vector<std::string> slice_paths(const std::string& prefix) {
  return {prefix + ".padded.mtx", prefix + ".local.mtx", prefix + ".nonlocal.mtx"};
}

void check_paths(const Arguments& arguments, Printer& printer) {
  const std::vector<Target> targets = targets_of(arguments);
  bool stdout_is_taken = false;
  for (auto target = targets.begin(); target != targets.end(); ++target) {
    const std::string& path = target->path;
    check_against_inputs(*target, arguments);
    const bool is_stdout = is_standard_output(path);
    const auto is_same = [&](const Target& other) { return is_same_file(other.path, path); };
    if ((is_stdout && stdout_is_taken) || std::any_of(targets.begin(), target, is_same))
      refuse_argument(fmt::format("the output {} is named twice", path));
    stdout_is_taken = stdout_is_taken || is_stdout;
    format_for(target->output, path);
    // A server may be the one that writes the checkpoint.
    if (target->output != Output::checkpoint) check_writable(path);
  }
  if (stdout_is_taken && printer.is_json())
    refuse_argument("with --json, standard output holds the report alone; give the output a file");
  if (stdout_is_taken) printer.keep_off_stdout();

  const Arguments::Solve& solve = arguments.solve;
  if (names_rhs_file(solve.rhs)) check_vectors_follow(solve.rhs, arguments.matrix);
  if (solve.x0) check_vectors_follow(*solve.x0, arguments.matrix);
  if (solve.nullspace) check_vectors_follow(*solve.nullspace, arguments.matrix);
}

}  // namespace strake::cli
