#pragma once

#include <strake/solver.hpp>

#include "objects.hpp"

namespace strake::petsc {

struct LonePreconditioner {
  Solver<Scalar> solver;
  Report report;  ///< Its plan and its options are those of the solver.
};

/// Collective. Sets up a preconditioner for PETSc's Krylov methods, which must be a linear map.
///
/// Strake's auto learns from a failed solve that it needs a stronger plan, but it sees none of
/// PETSc's solves. So the choice is tried on a system of our own, unless it is multigrid for a
/// definite matrix. `mat` is the system's matrix.
LonePreconditioner choose_preconditioner(const LinearSystem<Scalar>& system, Options options,
                                         Mat mat);

}  // namespace strake::petsc
