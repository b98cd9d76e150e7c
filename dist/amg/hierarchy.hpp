// The set-up of multigrid: it scales and coarsens one level after another, until one is small.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "dist/amg/coarsener.hpp"
#include "dist/amg/cycle.hpp"
#include "dist/amg/dense_inverse.hpp"

namespace strake::detail {

/// What the set-up has learnt from the values.
struct HierarchyFindings {
  bool suits_single = true;  ///< Whether rounding the cycle to single precision is harmless.
  Count nullity = 0;         ///< That of the coarsest level, and so of the matrix.
  /// Zero rows of the coarse levels, which the nullity leaves out. A part of the matrix that is
  /// joined to no other ends as one.
  Count null_rows = 0;
};

/// The patterns of all levels. The first values decide them, and later values reuse them.
template <class W>
class Hierarchy {
 public:
  /// The finest pattern must outlive it. Coarsening stops at `coarse_rows` rows or fewer.
  Hierarchy(const NodePattern& finest, std::unique_ptr<Coarsener<W>> coarsener, Count coarse_rows)
      : finest_(finest), coarsener_(std::move(coarsener)), coarse_rows_(coarse_rows) {}

  /// Collective. Computes every level's values from the finest's, and stores them in the cycle.
  template <class S>
  HierarchyFindings fill(Cycle<S>& cycle, UnscaledLevel<W> finest, PhaseTimer::Seconds& seconds);

  /// Collective. Describes the levels below the finest.
  [[nodiscard]] std::vector<Report::Multigrid::Level> describe() const;
  /// What ends the hierarchy: "dense", "smoother", or "solver" for a given one.
  [[nodiscard]] std::string_view coarsest() const { return coarsest_; }

 private:
  template <class S>
  class Pass;

  const NodePattern& finest_;
  std::unique_ptr<Coarsener<W>> coarsener_;
  Count coarse_rows_;
  std::vector<std::unique_ptr<Coarsening<W>>> coarsenings_;
  std::unique_ptr<DenseInverse> inverse_;
  std::string_view coarsest_;
  bool is_planned_ = false;
  bool is_phase_scaled_ = false;
};

/// The number of ranks that have rows.
int active_ranks(const Partition& rows);

}  // namespace strake::detail
