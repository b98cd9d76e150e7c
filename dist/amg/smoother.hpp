// The smoother is a few steps of x += weight·(b − A·x), on a level whose rows have the size 1.
#pragma once

#include <vector>

#include "core/preconditioners/spectrum.hpp"
#include "dist/amg/cycle_matrix.hpp"

namespace strake::detail {

/// Collective. Of a Hermitian level: the top errs upwards, and is at most 1.
template <class S>
Interval spectrum_of(CycleMatrix<S>& matrix);

constexpr int kMostSteps = 4;

/// The finest level is at the depth 0.
int chebyshev_steps(std::size_t depth, bool has_large_aggregates);
/// A level that is `alone` has no coarser one to rely on.
std::vector<double> chebyshev_weights(Interval spectrum, int steps, bool is_alone);
/// For a level that is not Hermitian, whose eigenvalues are only known to lie in a disc.
std::vector<double> jacobi_weights(std::size_t depth, bool is_alone);

}  // namespace strake::detail
