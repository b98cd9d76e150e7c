// From one level to the next: P, R and the Galerkin product R·A·P.
#pragma once

#include <memory>

#include "dist/amg/adjoint.hpp"
#include "dist/amg/aggregation.hpp"
#include "dist/amg/sparse_product.hpp"

namespace strake::detail {

template <class W>
struct Transfers {
  Buffer<W> interpolation;
  Buffer<W> restriction;
};

/// It holds all that depends on the pattern and the aggregates. The fine pattern must outlive it,
/// and all calls are collective.
class Coarsening {
 public:
  /// Null if the next level would be empty, hardly smaller, or far denser.
  static std::unique_ptr<Coarsening> plan(const NodePattern& fine, Aggregates aggregates,
                                          int mode_count);

  [[nodiscard]] const NodePattern& interpolation() const { return interpolation_; }
  [[nodiscard]] const NodePattern& restriction() const { return restriction_.pattern(); }
  [[nodiscard]] const NodePattern& coarse() const { return galerkin_.pattern(); }

  /// Also gives `next` all but its values. `radius` is the largest eigenvalue of the level as its
  /// scales leave it; a scalar level does without.
  template <class W>
  Transfers<W> transfers(const BalancedLevel<W>& level, double radius, GivenLevel<W>& next) const;
  template <class W>
  [[nodiscard]] Buffer<W> coarse_values(const W* fine, const Transfers<W>& transfers) const;

  Coarsening(const NodePattern& fine, Aggregates aggregates, NodePattern interpolation,
             Adjoint restriction, SparseProduct image, SparseProduct galerkin);

 private:
  static std::unique_ptr<Coarsening> attempt(const NodePattern& fine, Aggregates& aggregates,
                                             int mode_count);
  template <class W>
  [[nodiscard]] Buffer<W> phases(const W* values) const;
  template <class W>
  [[nodiscard]] Buffer<W> interpolate(const BalancedLevel<W>& level, const W* values,
                                      double radius) const;

  const NodePattern& fine_;
  Aggregates aggregates_;
  NodePattern interpolation_;
  Adjoint restriction_;
  SparseProduct image_;  ///< A·P
  SparseProduct galerkin_;
};

}  // namespace strake::detail
