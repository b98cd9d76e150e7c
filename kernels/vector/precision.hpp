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

/// The error of rounding a value to single precision.
template <class W>
STRAKE_HD W rounding_error(W value) {
  // Without volatile, g++ 12 vectorises the two parts and drops the conversion to float and back.
  const volatile auto real = static_cast<float>(real_part(value));
  const volatile auto imaginary = static_cast<float>(imaginary_part(value));
  return value - from_parts<W>(real, imaginary);
}

/// wide = rounded + remainder. Counts the remainders that are not zero.
template <class T>
struct Round {
  static constexpr int kSums = 1;
  const Wide<T>* wide;
  T* rounded;
  T* remainders;  ///< May be null.

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const auto remainder = static_cast<T>(rounding_error(wide[i]));
    rounded[i] = static_cast<T>(wide[i]);
    if (remainders != nullptr) remainders[i] = remainder;
    sums[0] += remainder == T{} ? 0 : 1;
  }
};

}  // namespace strake::detail
