// Judges the options that were asked for, once, before any plan is made. All is collective.
#pragma once

#include <strake/options.hpp>

#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// Checks the options against what is already fixed, and records that in them.
template <class T>
Options settle_options(const DistMatrix<T>& matrix, Options options);

/// Refuses what needs the entries of a matrix or of its preconditioner.
void settle_for_callbacks(Options& options);

}  // namespace strake::detail
