#pragma once

#include <memory>

#include "dist/direct/whole_factors.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// Local. A low estimate of the time of a factorisation.
double least_dense_seconds(Runtime& runtime, Count order);

/// Collective. Its factorise() tries Cholesky first if the matrix may be positive definite, and
/// otherwise, or if that fails, LU with row pivoting.
template <class T>
std::unique_ptr<WholeFactors<T>> make_dense_factors(const DistMatrix<T>& a);

}  // namespace strake::detail
