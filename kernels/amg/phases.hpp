// A phase-scaled matrix is S·A·Sᴴ, where S is diagonal with entries of magnitude 1, and A has no
// positive entry off its diagonal. Flipping the signs of some unknowns gives such a matrix.
#pragma once

#include "kernels/scalar.hpp"

namespace strake::detail {

/// An off-diagonal entry as a real number, with any phase scaling undone. It is negative where the
/// entry couples two unknowns as diffusion does.
template <class W>
STRAKE_HD double signed_coupling(W value, bool is_phase_scaled) {
  return is_phase_scaled ? -magnitude(value) : real_part(value);
}

/// value / |value|, and 1 for zero.
template <class W>
STRAKE_HD W phase_of(W value) {
  return is_zero(value) ? W(1) : value / magnitude(value);
}

}  // namespace strake::detail
