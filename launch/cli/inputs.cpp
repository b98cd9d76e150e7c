#include "inputs.hpp"

namespace strake::cli {

Inputs open_inputs(const Job& job) {
  const Arguments& arguments = job.arguments;
  const auto open_if_named = [&](const std::optional<std::string>& path,
                                 Role role = Role::vectors) {
    return path ? std::optional(job.open(*path, role)) : std::nullopt;
  };
  Inputs inputs{.system = {.matrix = job.open_matrix()}};
  try {
    if (names_rhs_file(arguments.solve.rhs)) inputs.rhs = job.open(arguments.solve.rhs, Role::rhs);
  } catch (const Error& error) {
    throw Error(error.code(), std::string("--rhs FILE|ones|row-sums|random: ") + error.what());
  }
  inputs.x0 = open_if_named(arguments.solve.x0, Role::guess);
  inputs.system.precond_matrix = open_if_named(arguments.solve.precond_matrix, Role::matrix);
  inputs.system.near_nullspace = open_if_named(arguments.solve.near_nullspace);
  inputs.system.fields = open_if_named(arguments.solve.fields);
  inputs.system.schur_matrix = open_if_named(arguments.solve.schur_matrix, Role::matrix);
  inputs.system.gradient = open_if_named(arguments.solve.gradient, Role::matrix);
  inputs.system.coordinates = open_if_named(arguments.solve.coordinates);
  try {
    inputs.system.nullspace = open_if_named(arguments.solve.nullspace);
  } catch (const Error& error) {
    throw Error(error.code(), std::string("--nullspace FILE|constant|none: ") + error.what());
  }
  return inputs;
}

}  // namespace strake::cli
