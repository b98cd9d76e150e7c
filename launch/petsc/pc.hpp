#pragma once

#include <petscpc.h>

#include "system.hpp"

namespace strake::petsc {

/// The name of both the KSP and the PC.
inline constexpr const char* kTypeName = "strake";

/// Makes a PC one of the type "strake".
PetscErrorCode create_pc(PC pc);

/// Null for a PC of another type.
System* system_of(PC pc);

/// Makes a PC that has served the KSP "strake" a preconditioner again, for another type of KSP.
void hand_back(PC pc);

/// Updates the system. A matrix that is not finite gives false, or an error if the program has
/// asked for one on failure.
bool update_softly(System& system, PC pc);

}  // namespace strake::petsc
