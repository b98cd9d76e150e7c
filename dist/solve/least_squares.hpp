#pragma once

#include "core/krylov/method.hpp"
#include "dist/problem/problem.hpp"

namespace strake::detail {

/// Makes what LSQR needs besides the matrix. The problem must outlive it.
template <class T>
class LeastSquaresSetUp {
 public:
  /// Collective. With `scales_columns` they get norms near 1; else the matrix is scaled as a whole.
  LeastSquaresSetUp(Problem<T>& problem, bool scales_columns);

  [[nodiscard]] const LeastSquares<T>& get() const { return least_squares_; }

 private:
  Buffer<T> scales_;
  LeastSquares<T> least_squares_;
};

}  // namespace strake::detail
