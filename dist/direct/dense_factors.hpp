#pragma once

#include "dist/direct/whole_factors.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// Collective. Tries Cholesky first if the matrix may be positive definite, and else or then LU.
template <class T>
WholeFactors<T> factor_densely(const DistMatrix<T>& a, bool may_be_positive_definite);

}  // namespace strake::detail
