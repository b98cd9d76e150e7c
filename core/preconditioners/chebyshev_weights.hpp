// The Chebyshev iteration, written as steps of Richardson's iteration:
//
//   x ← x + wₖ·(b − A·x),   k = 0, …, m − 1.
//
// These steps multiply the error by p(A), where p(λ) = ∏ₖ (1 − wₖ·λ). Of all such polynomials, the
// one with the least maximum on [a, b] has its roots at the Chebyshev points of that interval:
//
//   1 / wₖ = (b + a) / 2 + (b − a) / 2 · cos(π·(k + ½) / m).
//
// AMGCL's amgcl/relaxation/chebyshev.hpp builds its smoother from the same roots. Unlike the
// three-term recurrence, this form needs no vector besides x and the residual.
#pragma once

#include <vector>

#include "core/preconditioners/spectrum.hpp"

namespace strake::detail {

/// The weights wₖ, in an order in which the steps are numerically stable.
std::vector<double> chebyshev_weights(Interval interval, int steps);

}  // namespace strake::detail
