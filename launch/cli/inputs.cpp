#include "inputs.hpp"

#include <filesystem>

namespace strake::cli {

namespace {

/// A name that is no file's may be a misspelling of one of the flag's words, so `usage` is shown.
Input open_or_list_words(const Job& job, const std::string& name, Role role, const char* usage) {
  try {
    return job.open(name, role);
  } catch (const Error& error) {
    if (std::error_code missing; std::filesystem::exists(file_of(name), missing)) throw;
    throw Error(error.code(), std::string(usage) + ": " + error.what());
  }
}

}  // namespace

Inputs open_inputs(const Job& job) {
  const Arguments& arguments = job.arguments;
  const auto open_if_named = [&](const std::optional<std::string>& path,
                                 Role role = Role::vectors) {
    return path ? std::optional(job.open(*path, role)) : std::nullopt;
  };
  Inputs inputs{.system = {.matrix = job.open_matrix()}};
  if (names_rhs_file(arguments.solve.rhs))
    inputs.rhs =
        open_or_list_words(job, arguments.solve.rhs, Role::rhs, "--rhs FILE|ones|row-sums|random");
  inputs.x0 = open_if_named(arguments.solve.x0, Role::guess);
  inputs.system.precond_matrix = open_if_named(arguments.solve.precond_matrix, Role::matrix);
  inputs.system.near_nullspace = open_if_named(arguments.solve.near_nullspace);
  inputs.system.fields = open_if_named(arguments.solve.fields);
  inputs.system.schur_matrix = open_if_named(arguments.solve.schur_matrix, Role::matrix);
  inputs.system.gradient = open_if_named(arguments.solve.gradient, Role::matrix);
  inputs.system.coordinates = open_if_named(arguments.solve.coordinates);
  if (const auto& name = arguments.solve.nullspace)
    inputs.system.nullspace =
        open_or_list_words(job, *name, Role::vectors, "--nullspace FILE|constant|none");
  return inputs;
}

}  // namespace strake::cli
