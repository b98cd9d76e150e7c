/// @file
/// PETSc's operators as Strake's callbacks. Each refers to its object without owning it.
#pragma once

#include <petscpc.h>
#include <strake/solver.hpp>

#include "objects.hpp"

namespace strake::petsc {

Callback<Scalar> product_by(const Context& context, Mat mat);

/// `mat` gives the layout of the vectors.
Callback<Scalar> preconditioning_by(const Context& context, PC pc, Mat mat);

}  // namespace strake::petsc
