#include "inputs.hpp"

#include "outputs.hpp"

namespace strake::cli {

Inputs open_inputs(const Job& job) {
  const Arguments& arguments = job.arguments;
  job.ranks.on_first([&] { check_outputs(arguments); });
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
