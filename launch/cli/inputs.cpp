#include "inputs.hpp"

#include <algorithm>
#include <filesystem>

namespace strake::cli {
namespace {

bool names_rhs_file(const std::string& rhs) {
  return rhs != "ones" && rhs != "row-sums" && rhs != "random";
}

/// Either may be yet to be made.
bool is_same_file(const std::string& path, const std::string& other) {
  namespace fs = std::filesystem;
  std::error_code missing;
  if (fs::exists(path, missing))
    return fs::is_regular_file(path, missing) && fs::equivalent(path, other, missing);
  return fs::weakly_canonical(fs::absolute(path, missing), missing) ==
         fs::weakly_canonical(fs::absolute(other, missing), missing);
}

void refuse_overwriting(const Context& context, const std::string& output,
                        const std::vector<std::optional<std::string>>& others,
                        const std::string& what) {
  bool clashes = context.rank() == 0 && std::ranges::any_of(others, [&](const auto& other) {
                   return other && is_same_file(*other, output);
                 });
  MPI_Bcast(&clashes, 1, MPI_CXX_BOOL, 0, MPI_COMM_WORLD);
  if (clashes) throw Error(ErrorCode::invalid_argument, "the output " + output + " is " + what);
}

void check_outputs(const Job& job) {
  const Arguments& arguments = job.arguments;
  const Arguments::Solve& solve = arguments.solve;
  std::vector<std::optional<std::string>> inputs{arguments.matrix, arguments.config,
                                                 solve.near_nullspace};
  if (names_rhs_file(solve.rhs)) inputs.emplace_back(solve.rhs);
  if (arguments.output)
    refuse_overwriting(job.context, *arguments.output, inputs, "one of the inputs");
  if (!solve.history) return;
  inputs.push_back(solve.x0);
  refuse_overwriting(job.context, *solve.history, inputs, "one of the inputs");
  refuse_overwriting(job.context, *solve.history, {arguments.output}, "named twice");
  check_writable(job.context, *solve.history);
}

}  // namespace

Inputs open_inputs(const Job& job) {
  const Arguments& arguments = job.arguments;
  check_outputs(job);
  Inputs inputs{job.open_matrix(), {}, {}, {}};
  try {
    if (names_rhs_file(arguments.solve.rhs)) inputs.rhs.emplace(job.context, arguments.solve.rhs);
  } catch (const Error& error) {
    throw Error(error.code(), std::string("--rhs FILE|ones|row-sums|random: ") + error.what());
  }
  if (arguments.solve.x0) inputs.x0.emplace(job.context, *arguments.solve.x0);
  if (arguments.solve.near_nullspace)
    inputs.near_nullspace.emplace(job.context, *arguments.solve.near_nullspace);
  return inputs;
}

}  // namespace strake::cli
