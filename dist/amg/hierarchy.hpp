#pragma once

#include <strake/report.hpp>

#include <memory>
#include <vector>

#include "dist/amg/cycle.hpp"
#include "dist/amg/dense_inverse.hpp"

namespace strake::detail {

/// The levels' patterns, which the first values decide and later ones reuse. The finest pattern
/// must outlive it.
class Hierarchy {
 public:
  struct Findings {
    bool suits_single = true;  ///< Whether rounding the cycle to single precision is harmless.
    Count nullity = 0;         ///< Of the coarsest level, and so of the matrix.
  };

  /// See `aggregate` for the threshold.
  Hierarchy(const NodePattern& finest, double threshold) : finest_(finest), threshold_(threshold) {}

  /// Collective. Computes all levels' values from the finest's, and stores them in the cycle.
  template <class S>
  Findings fill(Cycle<S>& cycle, GivenLevel<Wide<S>> finest, Report::Multigrid::Seconds& seconds);

  /// Collective. The coarse levels.
  [[nodiscard]] std::vector<Report::Multigrid::Level> describe() const;
  [[nodiscard]] bool ends_densely() const { return inverse_ != nullptr; }

 private:
  template <class S>
  class Pass;

  const NodePattern& finest_;
  double threshold_;
  std::vector<std::unique_ptr<Coarsening>> coarsenings_;
  std::unique_ptr<DenseInverse> inverse_;
  bool is_planned_ = false;
  bool is_twisted_ = false;
};

/// How many ranks have rows.
int busy_ranks(const Partition& rows);

}  // namespace strake::detail
