#include "inputs.hpp"

#include <filesystem>

namespace strake::cli {
namespace {

bool names_rhs_file(const std::string& rhs) {
  return rhs != "ones" && rhs != "row-sums" && rhs != "random";
}

void refuse_overwriting_input(const Context& context, const Arguments& arguments,
                              const std::string& output) {
  const auto is_output = [&](const std::string& path) {
    std::error_code missing;
    return std::filesystem::is_regular_file(path, missing) &&
           std::filesystem::equivalent(path, output, missing);
  };
  bool clashes = context.rank() == 0 &&
                 (is_output(arguments.matrix) || is_output(arguments.config.value_or("")) ||
                  is_output(arguments.solve.near_nullspace.value_or("")) ||
                  (names_rhs_file(arguments.solve.rhs) && is_output(arguments.solve.rhs)));
  MPI_Bcast(&clashes, 1, MPI_CXX_BOOL, 0, MPI_COMM_WORLD);
  if (clashes) {
    throw Error(ErrorCode::invalid_argument, "the output " + output + " is one of the inputs");
  }
}

}  // namespace

Inputs open_inputs(const Job& job) {
  const Arguments& arguments = job.arguments;
  if (arguments.output) refuse_overwriting_input(job.context, arguments, *arguments.output);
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
