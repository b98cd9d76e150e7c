// Diagonal scaling, diag(row_factors) · A · diag(column_factors).
#pragma once

#include <strake/operations.hpp>

#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

template <class T>
struct ScaledMatrix {
  DistMatrix<T> matrix;
  std::vector<double> row_factors;
  std::vector<double> column_factors;
};

/// This is collective. A zero row, column or diagonal entry is an error, whose message names it.
template <class T>
ScaledMatrix<T> scale_matrix(const DistMatrix<T>& a, Scaling scaling);

}  // namespace strake::detail
