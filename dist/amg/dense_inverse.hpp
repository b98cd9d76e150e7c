// The built-in coarse solver: the explicit inverse of the coarsest level, by Gauss-Jordan
// elimination. The cycle then solves that level with one product.
#pragma once

#include "dist/amg/scaling.hpp"
#include "dist/matrix/ghost_rows.hpp"

namespace strake::detail {

/// The size at which coarsening stops by default. Elimination takes one launch and n² operations
/// for each of the n rows, whereas one more level would add its launches to every cycle.
constexpr Count kDefaultCoarseRows = 256;
/// The largest level that may be inverted. It takes 64 MiB and 2³³ multiplications if it is real.
constexpr Count kMostDenseRows = 2048;

/// The inverse of a small level under its `scales`. Each rank that has rows of the level inverts
/// the whole, and keeps its own rows. The level's pattern must outlive it, and all calls are
/// collective.
class DenseInverse {
 public:
  explicit DenseInverse(const NodePattern& level);

  [[nodiscard]] const NodePattern& pattern() const { return pattern_; }

  template <class W>
  struct Values {
    Buffer<W> rows;
    Count nullity;  ///< The number of pivots that were zero up to rounding.
  };
  template <class W>
  [[nodiscard]] Values<W> values(const ScaledLevel<W>& level) const;

 private:
  NodePattern pattern_;
  GhostRows whole_;
};

}  // namespace strake::detail
