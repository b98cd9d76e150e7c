// Lanczos on D⁻¹A, in the inner product that |D| gives. A null diagonal stands for the identity.
// Its vectors are never normalised, and its scalars stay on the device.
#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

/// Of the vector u that a step starts from.
struct LanczosStep {
  double square;  ///< ‖u‖², which is beta².
  double dot;     ///< beta·alpha
};

template <class T>
STRAKE_HD double weight_of(const T* diagonal, Count i) {
  return diagonal != nullptr ? magnitude(diagonal[i]) : 1;
}

/// previous = D⁻¹·product / beta − (beta / the beta before)·previous, and the step's dot.
template <class T>
struct LanczosExtend {
  static constexpr int kSums = 1;
  const LanczosStep* step;
  const T* diagonal;
  const T* product;
  const T* current;
  T* previous;
  Real<T> gain = 0;
  Real<T> keep = 0;

  STRAKE_HD bool prepare() {
    gain = static_cast<Real<T>>(1 / std::sqrt(step->square));
    keep = static_cast<Real<T>>(std::sqrt(step->square / (step - 1)->square));
    return true;
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const T image = diagonal != nullptr ? product[i] / diagonal[i] : product[i];
    const T next = gain * image - keep * previous[i];
    previous[i] = next;
    sums[0] += real_part(inner(current[i], next)) * weight_of(diagonal, i);
  }
};

/// next −= (alpha / beta)·current, and the next step's square.
template <class T>
struct LanczosSubtract {
  static constexpr int kSums = 1;
  const LanczosStep* step;
  const T* diagonal;
  const T* current;
  T* next;
  Real<T> share = 0;

  STRAKE_HD bool prepare() {
    share = static_cast<Real<T>>(step->dot / step->square);
    return true;
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    next[i] -= share * current[i];
    sums[0] += squared_magnitude(next[i]) * weight_of(diagonal, i);
  }
};

}  // namespace strake::detail
