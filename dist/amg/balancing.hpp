// A level's values, and how they are scaled before it is coarsened or smoothed.
#pragma once

#include <optional>
#include <span>

#include "dist/amg/node_pattern.hpp"
#include "kernels/sparse/fixed_unknowns.hpp"

namespace strake::detail {

/// Marks this rank's rows of fixed unknowns. There is none on any rank, or one on every rank.
using FixedRows = std::optional<std::span<const Mark>>;

/// A level as the system, or the level above, hands it over. Arrays are for the own rows.
template <class W>
struct GivenLevel {
  Held<W> values;
  bool is_hermitian = true;
  bool is_finest = false;
  std::optional<bool> is_twisted;  ///< See repulsion. Balancing settles it, if it is open.
  int mode_count = 1;
  std::optional<Buffer<W>> modes;  ///< Near-null vectors, by row. A scalar level may have none.
  Buffer<double> masses;           ///< See ChooseScales.
  /// Marks rows to leave out, from the row `first_fixed` on. Only the finest level has any.
  FixedRows fixed = {};
  Index first_fixed = 0;

  [[nodiscard]] bool twists() const { return is_twisted.value_or(false); }
};

/// Its values are diag(left)ᴴ · given · diag(right). The diagonal is then positive and, on a scalar
/// level, the constant vector is nearly null from both sides.
template <class W>
struct BalancedLevel : GivenLevel<W> {
  std::optional<Buffer<W>> left;
  std::optional<Buffer<W>> right;
  Buffer<W> mirrored;     ///< See MirrorValues. Empty if the level is Hermitian.
  Buffer<double> scales;  ///< See ChooseScales. It has the ghosts' too.
  Index longest_row = 0;  ///< A node with more links is a hub, and is left to the smoother.
};

/// Whether a level has one unknown at each node, and one near-null vector.
template <class W>
bool is_scalar(const NodePattern& pattern, const GivenLevel<W>& level) {
  return pattern.layout.height == 1 && level.mode_count == 1;
}

/// Collective.
template <class W>
BalancedLevel<W> balance(const NodePattern& pattern, GivenLevel<W> given);

}  // namespace strake::detail
