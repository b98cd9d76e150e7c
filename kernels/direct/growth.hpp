#pragma once

#include "kernels/sparse/fixed_unknowns.hpp"

namespace strake::detail {

/// A step of breadth-first search from a few rows at once. It marks the centres, and the rows in
/// which `reached` = |A|·marks is not zero, and counts all marked rows.
template <class T>
struct GrowBalls {
  static constexpr int kSums = 1;
  static constexpr int kBalls = 4;
  std::array<Count, kBalls> centres;  ///< Counted from this rank's first row.
  const Mark* fixed;                  ///< Rows that cannot be centres, or null.
  const Wide<T>* reached;
  T* marks;

  STRAKE_HD void operator()(Count row, Sums<kSums>& count) const {
    bool is_inside = !is_zero(marks[row]) || !is_zero(reached[row]);
    for (const Count centre : centres) is_inside = is_inside || row == centre;
    is_inside = is_inside && (fixed == nullptr || fixed[row] == 0);
    marks[row] = T(is_inside ? 1 : 0);
    count[0] += is_inside ? 1 : 0;
  }
};

}  // namespace strake::detail
