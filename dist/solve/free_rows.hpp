#pragma once

#include "dist/problem/fixed_unknowns.hpp"

namespace strake::detail {

/// A matrix whose results are set to zero in the rows of its fixed unknowns.
///
/// Under a preconditioner that solves those rows exactly, a method's residuals are zero there
/// anyway, but only to rounding. That matters in the adjoint of a matrix with identity rows, whose
/// fixed rows hold entries many orders above their diagonal: their rounding would swamp the inner
/// products.
template <class T>
class FreeRows final : public SystemOperator<T> {
 public:
  /// The problem has fixed unknowns, and must outlive it.
  explicit FreeRows(Problem<T>& problem) : problem_(problem) {}

  void reserve(int columns) override { problem_.product.reserve(columns); }
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    problem_.product.apply(x, y);
    for (Count j = 0; j < x.columns; ++j) mask(y[j]);
  }
  void apply_and_dot(MultiVectorView<const T> x, MultiVectorView<T> y, MultiVectorView<const T> w,
                     double* dots) override {
    apply(x, y);
    for (Count j = 0; j < x.columns; ++j)
      reduce(problem_.space.device(), problem_.space.size(), Dot<T>{w[j], y[j]},
             dots + j * kParts<T>);
  }
  void residual(const Wide<T>* b, const T* x, Wide<T>* r) override {
    problem_.product.residual(b, x, r);
    mask(r);
  }
  void apply_magnitudes(const T* x, Wide<T>* y) override {
    problem_.product.apply_magnitudes(x, y);
    mask(y);
  }

  template <class V>
  void mask(V* x) {
    problem_.space.each(ZeroFixedRows<V>{problem_.fixed()->marks(), x});
  }

 private:
  Problem<T>& problem_;
};

}  // namespace strake::detail
