// The kernels of the Lanczos process; core/preconditioners/spectrum.cpp has the recurrence. The
// vectors are stored unnormalised, and the scalars stay on the device. A null diagonal stands for
// the identity.
#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

/// The scalars of the step that starts from the vector u.
struct LanczosStep {
  double beta_squared;  ///< ‖u‖²
  double alpha_beta;    ///< The inner product of u with the result of LanczosExtend.
};

template <class T>
STRAKE_HD double weight_of(const T* diagonal, Count i) {
  return diagonal != nullptr ? magnitude(diagonal[i]) : 1;
}

/// previous = D⁻¹·product / beta − (beta / previous beta)·previous, where product = A·current. It
/// also computes the step's alpha·beta.
template <class T>
struct LanczosExtend {
  static constexpr int kSums = 1;
  const LanczosStep* step;
  const T* diagonal;
  const T* product;
  const T* current;
  T* previous;
  Real<T> inverse_beta = 0;
  Real<T> beta_ratio = 0;

  STRAKE_HD bool prepare() {
    inverse_beta = static_cast<Real<T>>(1 / std::sqrt(step->beta_squared));
    beta_ratio = static_cast<Real<T>>(std::sqrt(step->beta_squared / (step - 1)->beta_squared));
    return true;
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const T scaled_product = diagonal != nullptr ? product[i] / diagonal[i] : product[i];
    const T next = inverse_beta * scaled_product - beta_ratio * previous[i];
    previous[i] = next;
    sums[0] += real_part(inner(current[i], next)) * weight_of(diagonal, i);
  }
};

/// next −= (alpha / beta)·current. It also computes the next step's beta².
template <class T>
struct LanczosSubtract {
  static constexpr int kSums = 1;
  const LanczosStep* step;
  const T* diagonal;
  const T* current;
  T* next;
  Real<T> alpha_over_beta = 0;

  STRAKE_HD bool prepare() {
    alpha_over_beta = static_cast<Real<T>>(step->alpha_beta / step->beta_squared);
    return true;
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    next[i] -= alpha_over_beta * current[i];
    sums[0] += squared_magnitude(next[i]) * weight_of(diagonal, i);
  }
};

}  // namespace strake::detail
