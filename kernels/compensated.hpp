// Sums of products in twice double precision, by error-free transformations.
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
    const double rounded = __dmul_rn(a, b);  // Never fused into a later addition.
#else
    const double rounded = a * b;
#endif
    return {rounded, std::fma(a, b, -rounded)};
  }

  friend STRAKE_HD CompensatedReal operator+(CompensatedReal a, CompensatedReal b) {
    const double sum = a.high + b.high;
    const double from_b = sum - a.high;
    const double lost = (a.high - (sum - from_b)) + (b.high - from_b);
    return {sum, lost + (a.low + b.low)};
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
