// The kernels of the Lanczos process; core/preconditioners/spectrum.cpp has the recurrence. The
// vectors are stored unnormalised, and the scalars stay on the device. A null diagonal stands for
// the identity.
#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

/// The scalars of the step that starts from the vector u.
struct LanczosStep {
  double beta_squared;  ///< ‖u‖²
  double energy;        ///< ⟨u, D⁻¹A·u⟩, which is alpha·beta².
};

template <class T>
STRAKE_HD T divided_by(const T* diagonal, Count i, T value) {
  return diagonal != nullptr ? value / diagonal[i] : value;
}

/// Computes a LanczosStep, where product = A·current.
template <class T>
struct LanczosMeasure {
  static constexpr int kSums = 2;
  const T* diagonal;
  const T* product;
  const T* current;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const double weight = diagonal != nullptr ? magnitude(diagonal[i]) : 1;
    sums[0] += squared_magnitude(current[i]) * weight;
    sums[1] += real_part(inner(current[i], divided_by(diagonal, i, product[i]))) * weight;
  }
};

/// Overwrites `previous` with the next vector.
template <class T>
struct LanczosAdvance {
  const LanczosStep* step;
  const LanczosStep* previous_step;
  const T* diagonal;
  const T* product;
  const T* current;
  T* previous;
  Real<T> inverse_beta = 0;
  Real<T> alpha = 0;
  Real<T> beta_ratio = 0;

  STRAKE_HD bool prepare() {
    inverse_beta = static_cast<Real<T>>(1 / std::sqrt(step->beta_squared));
    alpha = static_cast<Real<T>>(step->energy / step->beta_squared);
    beta_ratio = static_cast<Real<T>>(std::sqrt(step->beta_squared / previous_step->beta_squared));
    return true;
  }
  STRAKE_HD void operator()(Count i) const {
    previous[i] = inverse_beta * (divided_by(diagonal, i, product[i]) - alpha * current[i]) -
                  beta_ratio * previous[i];
  }
};

}  // namespace strake::detail
