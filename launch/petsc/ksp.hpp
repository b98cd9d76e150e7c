#pragma once

#include <petscksp.h>

namespace strake::petsc {

/// Makes a KSP one of the type "strake", which does the whole solve.
PetscErrorCode create_ksp(KSP ksp);

}  // namespace strake::petsc
