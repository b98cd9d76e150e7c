#pragma once

#include "core/krylov/method.hpp"
#include "dist/matrix/dist_product.hpp"

namespace strake::detail {

/// Owns what a LeastSquares refers to.
template <class T>
class LeastSquaresRoom {
 public:
  /// Collective. With `scales_columns` they get norms near 1; else the matrix is scaled as a whole.
  LeastSquaresRoom(const DistMatrix<T>& matrix, bool scales_columns);

  [[nodiscard]] const LeastSquares<T>& problem() const { return problem_; }

 private:
  DistMatrix<T> adjoint_;
  DistProduct<T> product_;
  VectorSpace unknowns_;
  Buffer<T> scales_;
  LeastSquares<T> problem_;
};

}  // namespace strake::detail
