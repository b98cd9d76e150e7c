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

/// Collective. Refuses a zero row, column or diagonal entry by its number.
template <class T>
ScaledMatrix<T> scale_matrix(const DistMatrix<T>& a, Scaling scaling);

}  // namespace strake::detail
