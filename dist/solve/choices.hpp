// Turns the options that were asked for into those that run. All is collective.
#pragma once

#include <strake/options.hpp>

#include "dist/matrix/inspect.hpp"

namespace strake::detail {

/// Checks the options against what is already fixed, and records that in them.
template <class T>
Options settle_options(const DistMatrix<T>& matrix, Options options);

/// Whether the matrix is Hermitian to rounding, with a diagonal of one sign.
template <class T>
bool may_be_definite(const DistMatrix<T>& matrix, Operator<T>& product,
                     const MatrixDiagonal<T>& diagonal);

/// Replaces "auto" in the method, the preconditioner, and the options that those read.
template <class T>
void resolve_choices(const DistMatrix<T>& matrix, Operator<T>& product,
                     const MatrixDiagonal<T>& diagonal, Options& options);

}  // namespace strake::detail
