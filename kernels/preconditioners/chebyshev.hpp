// The vector update of the Chebyshev iteration for A·z = r, preconditioned by the diagonal D of A.
// From z = 0 it gives z = p(D⁻¹A)·D⁻¹r for a polynomial p. The weights are those of
// core/preconditioners/chebyshev_weights.hpp.
#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

/// z += weight·D⁻¹(r − product), where product = A·z. A null product means that z starts as zero.
template <class T>
struct ChebyshevStep {
  Real<T> weight;
  const T* inverse_diagonal;
  const T* r;
  const T* product;
  T* z;

  struct Loaded {
    T scaled_residual;
    T z;
  };
  [[nodiscard]] STRAKE_HD Loaded load(Count i) const {
    if (product == nullptr) return {inverse_diagonal[i] * r[i], T{}};
    return {inverse_diagonal[i] * (r[i] - product[i]), z[i]};
  }
  STRAKE_HD void operator()(Count i, Loaded in) const { z[i] = in.z + weight * in.scaled_residual; }
};

}  // namespace strake::detail
