#pragma once

#include <strake/options.hpp>

#include <array>
#include <string>
#include <vector>

#include "objects.hpp"

namespace strake::petsc {

/// The options -PREFIXstrake_NAME of PETSc's database, over those in the file -PREFIXstrake_config.
Options options_for(PetscObject object);

/// The types that -strake_replace hands to Strake, for a program that sets its KSP's type itself.
std::vector<std::string> replaced_ksp_types();

bool is_named(const Options& options, const std::string& name);

/// Lists the options under -help. PETSc's macros need the name of the parameter, whose type differs
/// between its releases.
template <class Items>
PetscErrorCode list_options(Items PetscOptionsObject) {  // NOLINT(readability-identifier-naming)
  PetscOptionsHeadBegin(PetscOptionsObject, "Strake options");
  for (const Options::Description& option : Options::describe()) {
    std::array<char, 2> unused{};
    PetscCall(PetscOptionsString(("-strake_" + option.name).c_str(), option.help.c_str(), "None",
                                 option.default_value.c_str(), unused.data(), unused.size(),
                                 nullptr));
  }
  PetscOptionsHeadEnd();
  return kSuccess;
}

}  // namespace strake::petsc
