#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/operator.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

template <class T>
struct DenseFactors {
  /// Its apply() is collective, waits, and cannot be recorded.
  std::unique_ptr<Preconditioner<T>> inverse;
  std::optional<Count> zero_pivot;  ///< The column in which LU found nothing to pivot on.
  std::string factorisation;
  std::string place;
};

/// Collective. Tries Cholesky first if the matrix may be positive definite, and else or then LU.
template <class T>
DenseFactors<T> factor_densely(const DistMatrix<T>& a, bool may_be_positive_definite);

}  // namespace strake::detail
