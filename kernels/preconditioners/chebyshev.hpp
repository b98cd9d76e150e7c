// Kernels for a Chebyshev polynomial in D⁻¹A.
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
