// Finds values that a precision cannot hold.
#pragma once

#include <cmath>

#include "kernels/kernel.hpp"

namespace strake::detail {

/// False for NaN.
template <class T>
STRAKE_HD bool parts_are_within(T value, double bound) {
  return std::fabs(real_part(value)) <= bound && std::fabs(imaginary_part(value)) <= bound;
}

/// Counts the values with a part that is NaN or above `most`, and then those that are not zero and
/// have no part above `least`.
template <class T>
struct CountOutOfRange {
  static constexpr int kSums = 2;
  const T* x;
  double least;
  double most;

  [[nodiscard]] STRAKE_HD T load(Count i) const { return x[i]; }
  STRAKE_HD void operator()(Count /*i*/, T value, Sums<kSums>& sums) const {
    sums[0] += parts_are_within(value, most) ? 0 : 1;
    sums[1] += parts_are_within(value, least) && !is_zero(value) ? 1 : 0;
  }
};

}  // namespace strake::detail
