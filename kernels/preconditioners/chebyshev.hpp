// The vector update of the Chebyshev iteration for A·z = r, preconditioned by the diagonal D of A.
// From z = 0 it gives z = p(D⁻¹A)·D⁻¹r for a polynomial p. core/preconditioners/chebyshev.cpp has
// the recurrence for the coefficients.
#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

/// step = keep·step + gain·D⁻¹(r − product) and z += step, where product = A·z. In the first step
/// `product` is null, and `step` and `z` are taken to be zero.
template <class T>
struct ChebyshevStep {
  Real<T> keep;
  Real<T> gain;
  const T* inverse_diagonal;
  const T* r;
  const T* product;
  T* step;
  T* z;

  struct Loaded {
    T scaled_residual;
    T step;
    T z;
  };
  [[nodiscard]] STRAKE_HD Loaded load(Count i) const {
    if (product == nullptr) return {inverse_diagonal[i] * r[i], T{}, T{}};
    return {inverse_diagonal[i] * (r[i] - product[i]), step[i], z[i]};
  }
  STRAKE_HD void operator()(Count i, Loaded in) const {
    const T next = keep * in.step + gain * in.scaled_residual;
    step[i] = next;
    z[i] = in.z + next;
  }
};

}  // namespace strake::detail
