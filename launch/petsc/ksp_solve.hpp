/// @file
/// Strake's solve in PETSc's terms: its tolerances, monitors and converged reasons.
#pragma once

#include <petscksp.h>

#include "system.hpp"

namespace strake::petsc {

/// Whether the program watches the iterations, by a monitor, a history or a test of its own.
bool is_monitored(KSP ksp);

/// Solves for the KSP's own vectors. The system is up to date.
void solve_vector(KSP ksp, System& system);

/// Solves for all columns of two dense matrices together.
void solve_columns(KSP ksp, System& system, Mat b, Mat x);

}  // namespace strake::petsc
