// The part of multigrid that chooses the next level and the transfers to and from it.
#pragma once

#include <memory>

#include "dist/amg/galerkin_product.hpp"
#include "dist/amg/phase_timer.hpp"
#include "dist/amg/scaling.hpp"

namespace strake::detail {

/// The step from one level to the next. It holds what depends only on the first values, so new
/// values reuse it. All calls are collective.
template <class W>
class Coarsening {
 public:
  Coarsening() = default;
  Coarsening(const Coarsening&) = delete;
  Coarsening& operator=(const Coarsening&) = delete;
  virtual ~Coarsening() = default;

  /// The patterns of P, R and R·A·P.
  [[nodiscard]] virtual const GalerkinProduct& galerkin() const = 0;
  [[nodiscard]] virtual bool needs_spectral_radius(const ScaledLevel<W>& level) const = 0;
  /// Computes P and R, and sets everything in `next` but its values. `radius` bounds the spectrum
  /// of the level under its `scales`. It is 1 unless a sharper bound is needed.
  virtual Transfers<W> transfers(const ScaledLevel<W>& level, double radius,
                                 UnscaledLevel<W>& next) const = 0;
};

template <class W>
class Coarsener {
 public:
  Coarsener() = default;
  Coarsener(const Coarsener&) = delete;
  Coarsener& operator=(const Coarsener&) = delete;
  virtual ~Coarsener() = default;

  /// Collective. Returns null if the level cannot be coarsened usefully. The pattern must outlive
  /// the result.
  [[nodiscard]] virtual std::unique_ptr<Coarsening<W>> plan(const NodePattern& pattern,
                                                            const ScaledLevel<W>& level,
                                                            PhaseTimer& timer) const = 0;
};

}  // namespace strake::detail
