// Kernels that move values between single and double precision.
#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

template <class T>
struct Widen {
  const T* x;
  Wide<T>* y;

  STRAKE_HD void operator()(Count i) const { y[i] = widen(x[i]); }
};

/// wide = rounded + remainder. Counts the remainders that are not zero.
template <class T>
struct Round {
  static constexpr int kSums = 1;
  const Wide<T>* wide;
  T* rounded;
  T* remainders;  ///< May be null.

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const auto nearest = static_cast<T>(wide[i]);
    const auto remainder = static_cast<T>(wide[i] - widen(nearest));
    rounded[i] = nearest;
    if (remainders != nullptr) remainders[i] = remainder;
    sums[0] += remainder == T{} ? 0 : 1;
  }
};

}  // namespace strake::detail
