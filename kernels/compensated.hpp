// Inner products that are as accurate as if computed in twice double precision. Two error-free
// transformations give the exact rounding error of each operation:
//
//     TwoProduct: p = fl(a·b)      error = fma(a, b, −p)
//     TwoSum:     s = fl(a + b)    t = s − a    error = (a − (s − t)) + (b − t)
//
// The errors are summed separately, and applied at the end.
//
// This is Dot2 of Ogita, Rump and Oishi, SIAM J. Sci. Comput. 26 (2005), as given in Rump's
// reference implementation.
#pragma once

#include <array>
#include <cmath>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// The value is high + low.
struct CompensatedReal {
  double high;
  double low;

  static STRAKE_HD CompensatedReal product(double a, double b) {
#ifdef __CUDA_ARCH__
    const double rounded = __dmul_rn(a, b);  // This cannot be contracted into an fma.
#else
    const double rounded = a * b;
#endif
    return {rounded, std::fma(a, b, -rounded)};
  }

  friend STRAKE_HD CompensatedReal operator+(CompensatedReal a, CompensatedReal b) {
    const double sum = a.high + b.high;
    const double b_virtual = sum - a.high;
    const double error = (a.high - (sum - b_virtual)) + (b.high - b_virtual);
    return {sum, error + (a.low + b.low)};
  }

  [[nodiscard]] STRAKE_HD double subtracted_from(double b) const { return (b - high) - low; }
};

/// W is double or Complex<double>.
template <class W>
struct Compensated {
  std::array<CompensatedReal, kParts<W>> parts;

  static STRAKE_HD Compensated product(W a, W b) {
    using Part = CompensatedReal;
    if constexpr (kIsComplex<W>) {
      return {{Part::product(a.re, b.re) + Part::product(-a.im, b.im),
               Part::product(a.re, b.im) + Part::product(a.im, b.re)}};
    } else {
      return {{Part::product(a, b)}};
    }
  }

  STRAKE_HD Compensated& operator+=(const Compensated& other) {
    for (int p = 0; p < kParts<W>; ++p) parts[p] = parts[p] + other.parts[p];
    return *this;
  }

  [[nodiscard]] STRAKE_HD W subtracted_from(W b) const {
    return from_parts<W>(parts[0].subtracted_from(real_part(b)),
                         parts[kParts<W> - 1].subtracted_from(imaginary_part(b)));
  }
};

}  // namespace strake::detail
