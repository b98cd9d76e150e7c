#pragma once

#include "dist/amg/balancing.hpp"
#include "dist/amg/borrowed_rows.hpp"

namespace strake::detail {

/// The most rows of a level that is inverted densely.
constexpr Count kMostDenseRows = 256;

/// The inverse of a small level, as its scales leave it. Each rank that has rows of it inverts the
/// whole, and keeps those rows. The level's pattern must outlive it, and all calls are collective.
class DenseInverse {
 public:
  explicit DenseInverse(const NodePattern& level);

  [[nodiscard]] const NodePattern& pattern() const { return pattern_; }

  template <class W>
  struct Values {
    Buffer<W> rows;
    Count nullity;  ///< The pivots that were zero but for rounding.
  };
  template <class W>
  [[nodiscard]] Values<W> values(const BalancedLevel<W>& level) const;

 private:
  NodePattern pattern_;
  BorrowedRows whole_;
};

}  // namespace strake::detail
