// A level's values, and their scaling before the level is coarsened or smoothed.
//
// Aggregation and the tentative prolongator assume a matrix like a discrete Laplacian: its diagonal
// is positive, and its rows sum to about zero. A diagonal scaling of such a matrix hides that. So
// each level is first replaced by
//
//   A ← diag(left)ᴴ · A · diag(right),
//
// where `right` is a near-null vector of A and `left` one of Aᴴ, with the phases that make the
// diagonal positive. If no vector is given and the row sums show a scaling, a few sweeps of
// relaxation on A·v = 0 find one.
#pragma once

#include <optional>
#include <span>

#include "dist/matrix/node_pattern.hpp"
#include "kernels/sparse/fixed_unknowns.hpp"

namespace strake::detail {

/// Marks this rank's rows of fixed unknowns. Either every rank has a value, or none has.
using FixedRows = std::optional<std::span<const Mark>>;

/// A level as the system, or the level above, hands it over. The arrays cover the own rows.
template <class W>
struct UnscaledLevel {
  MaybeOwned<W> values = {};
  bool is_hermitian = true;
  bool is_finest = false;
  bool follows_fill = false;  ///< Whether the level above had to use the pattern of T for P.
  /// See kernels/amg/phases.hpp. If it has no value yet, the scaling decides it.
  std::optional<bool> is_phase_scaled = {};
  int mode_count = 1;  ///< The number of near-null vectors.
  /// The near-null vectors, stored by row. On a scalar level, none means the constant vector.
  std::optional<Buffer<W>> modes = {};
  Buffer<double> masses = {};  ///< See ChooseScales.
  /// Marks the rows to leave out, starting at the row `first_fixed`. Only the finest level has any.
  FixedRows fixed = {};
  Index first_fixed = 0;

  [[nodiscard]] bool has_phases() const { return is_phase_scaled.value_or(false); }
};

/// A level after the scaling. A missing `left` or `right` stands for ones.
template <class W>
struct ScaledLevel : UnscaledLevel<W> {
  std::optional<Buffer<W>> left;
  std::optional<Buffer<W>> right;
  Buffer<W> adjoint_values;  ///< See TakeAdjointValues. Empty if the level is Hermitian.
  /// The diagonal of D^(−1/2), where D holds the rows' l1 norms, as an array over the halo. The
  /// cycle stores D^(−1/2)·A·D^(−1/2). A row that the cycle leaves out has the scale 0.
  Buffer<double> scales;
  bool is_dominant = true;  ///< False if most rows of a scalar level are not diagonally dominant.
  Index longest_row = 0;    ///< A longer row counts as dense, and is left to the smoother.
};

/// Whether a level has one unknown at each node, and one near-null vector.
template <class W>
bool is_scalar(const NodePattern& pattern, const UnscaledLevel<W>& level) {
  return pattern.layout.height == 1 && level.mode_count == 1;
}

/// Collective. A longer row counts as dense, and joins no aggregate.
Index longest_sparse_row(const NodePattern& pattern);

/// Collective.
template <class W>
ScaledLevel<W> scale_level(const NodePattern& pattern, UnscaledLevel<W> given);

}  // namespace strake::detail
