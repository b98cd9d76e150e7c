#include "inputs.hpp"

namespace strake::cli {

Inputs open_inputs(const Job& job) {
  const Arguments& arguments = job.arguments;
  Inputs inputs{job.open_matrix(), {}, {}, {}};
  try {
    if (names_rhs_file(arguments.solve.rhs)) inputs.rhs = job.open(arguments.solve.rhs);
  } catch (const Error& error) {
    throw Error(error.code(), std::string("--rhs FILE|ones|row-sums|random: ") + error.what());
  }
  if (arguments.solve.x0) inputs.x0 = job.open(*arguments.solve.x0);
  if (arguments.solve.near_nullspace)
    inputs.near_nullspace = job.open(*arguments.solve.near_nullspace);
  return inputs;
}

}  // namespace strake::cli
