// The built-in smoother: a few steps of x ← x + wₖ·(b − A·x) on the level D^(−1/2)·A·D^(−1/2),
// where D holds the rows' l1 norms. With w = 1 a step is l1-Jacobi, and the scaling saves it from
// reading a diagonal. The eigenvalues of a scaled level have a magnitude of at most 1.
//
// Source: the PETSc manual page PCJacobiSetRowl1Scale, which attributes l1-Jacobi to Baker,
// Falgout, Kolev and Yang, "Multigrid smoothers for ultraparallel computing" (2011).
#pragma once

#include <vector>

#include "core/preconditioners/spectrum.hpp"
#include "dist/amg/level_operator.hpp"

namespace strake::detail {

/// Collective. Estimates the spectra of Hermitian levels. The upper ends have a safety margin.
template <class S>
std::vector<Interval> spectra_of(const std::vector<ScaledProduct<S>*>& levels);

/// Where a level stands in the hierarchy, which decides the number of steps.
struct LevelPosition {
  std::size_t depth;  ///< The finest level has the depth 0.
  bool is_last;       ///< No coarser level will correct what the smoother leaves.
  bool is_scalar;
  bool has_large_aggregates;
  bool is_dominant;  ///< See ScaledLevel.
};

/// The weights for a Hermitian level: a Chebyshev polynomial on the upper part of the spectrum.
std::vector<double> chebyshev_smoother(Interval spectrum, LevelPosition position);
/// The weights for any other level, whose eigenvalues are only known to lie in a disc.
std::vector<double> jacobi_smoother(LevelPosition position);
/// The weight of the coarse correction on a Hermitian scalar level.
double correction_weight(LevelPosition position);

}  // namespace strake::detail
