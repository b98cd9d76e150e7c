// What can be told of a tree of solvers from its options alone. All of it is local.
#pragma once

#include "dist/preconditioners/registry.hpp"

namespace strake::detail {

/// Fills in the method and the preconditioner of each inner solver, where they do not depend on the
/// matrix, and refuses a composition that cannot work. If precond is "auto", an option below a path
/// selects the preconditioner that owns that path.
void complete_tree(Options& options);

// These take the options of one solver in a tree that has been completed.

/// Whether its preconditioner has been named, and has that trait.
bool names_node_with(const Options& options, NodeTrait trait);
/// Whether its preconditioner holds a Krylov method, and so is not a linear map.
bool has_varying_preconditioner(const Options& options);
/// Whether its preconditioner can be Hermitian for a Hermitian matrix.
bool keeps_symmetry(const Options& options);

}  // namespace strake::detail
