// Turns the options that were asked for into those that run. All is collective.
#pragma once

#include <strake/options.hpp>

#include "dist/solve/system.hpp"

namespace strake::detail {

/// Checks the options against what is already fixed, and records that in them.
template <class T>
Options settle_options(const DistMatrix<T>& matrix, Options options);

/// Refuses what needs the entries of a matrix or of its preconditioner.
void settle_for_callbacks(Options& options);

/// Replaces "auto" in the options that a plan's method and preconditioner read.
template <class T>
void resolve_choices(Inspection<T>& inspection, Options& plan);

/// Of a system of PDEs that is numbered node by node, and else 1.
template <class T>
Count unknowns_at_a_node(Inspection<T>& inspection);

}  // namespace strake::detail
