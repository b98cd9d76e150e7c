// Kernels for a Chebyshev polynomial in D⁻¹A.
#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

/// step = keep·step + gain·D⁻¹(r − product); z += step. The first has no product, and sets both.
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

/// Null stands for the identity.
template <class T>
STRAKE_HD double weight_of(const T* diagonal, Count i) {
  return diagonal != nullptr ? magnitude(diagonal[i]) : 1;
}

/// One step of Lanczos on D⁻¹A, in the inner product that |D| gives: previous = D⁻¹·product −
/// beta·previous, and its inner product with `current`.
template <class T>
struct LanczosExtend {
  static constexpr int kSums = 1;
  Real<T> beta;
  const T* diagonal;
  const T* product;
  const T* current;
  T* previous;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const T next =
        (diagonal != nullptr ? product[i] / diagonal[i] : product[i]) - beta * previous[i];
    previous[i] = next;
    sums[0] += real_part(inner(current[i], next)) * weight_of(diagonal, i);
  }
};

/// next −= alpha·current, and the square of its norm in that inner product.
template <class T>
struct LanczosSubtract {
  static constexpr int kSums = 1;
  Real<T> alpha;
  const T* diagonal;
  const T* current;
  T* next;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    next[i] -= alpha * current[i];
    sums[0] += squared_magnitude(next[i]) * weight_of(diagonal, i);
  }
};

}  // namespace strake::detail
