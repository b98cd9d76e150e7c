#pragma once

#include "core/multivector.hpp"
#include "core/vector_space.hpp"
#include "kernels/krylov/inner_solve.hpp"

namespace strake::detail {

/// Scales columns by powers of two to norms near 1, and back, so that work in single precision
/// neither overflows nor underflows. Its calls only enqueue work.
template <class T>
class UnitScaling {
 public:
  UnitScaling(VectorSpace& space, int columns)
      : space_(space), squares_(space.device(), Count{columns} * ScaledSquares::kSums) {
    squares_.zero();
  }

  /// Collective on the device. x and y may be the same.
  void normalise(MultiVectorView<const T> x, MultiVectorView<T> y) {
    for (Count j = 0; j < x.columns; ++j)
      reduce(space_.device(), space_.size(), NormSquares<T>{x[j]}, squares(j));
    space_.communicator().sum(squares(0), static_cast<int>(x.columns) * ScaledSquares::kSums);
    for (Count j = 0; j < x.columns; ++j)
      space_.each(
          ScaleByNorm<T>{.squares = squares(j), .sign = -1, .adds = false, .x = x[j], .y = y[j]});
  }
  /// Multiplies x by what the latest normalise() divided by, and stores it in y or adds it to y.
  void restore(MultiVectorView<const T> x, MultiVectorView<T> y, bool adds = false) {
    for (Count j = 0; j < x.columns; ++j)
      space_.each(
          ScaleByNorm<T>{.squares = squares(j), .sign = 1, .adds = adds, .x = x[j], .y = y[j]});
  }

  /// A column's sums of squares, as normalise() found them.
  double* squares(Count column) { return squares_.data() + column * ScaledSquares::kSums; }

 private:
  VectorSpace& space_;
  Buffer<double> squares_;
};

}  // namespace strake::detail
