// Inner products and norms.
#pragma once

#include <cmath>

#include "kernels/kernel.hpp"

namespace strake::detail {

/// xᴴy
template <class T>
struct Dot {
  static constexpr int kSums = kParts<T>;
  const T* x;
  const T* y;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    add_to(sums, 0, inner(x[i], y[i]));
  }
};

struct CountUnequal {
  static constexpr int kSums = 1;
  const Index* x;
  const Index* y;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const { sums[0] += x[i] != y[i] ? 1 : 0; }
};

/// Blue's algorithm for the 2-norm. The squares of tiny, ordinary and huge values go to three sums,
/// each scaled so that it neither underflows nor overflows. These are plain sums, so they can be
/// added over ranks.
///
/// After Blue, ACM Trans. Math. Softw. 4 (1978), as described in the reference BLAS's dnrm2. The
/// four constants are the values of its formulas for IEEE double precision.
struct ScaledSquares {
  static constexpr int kSums = 3;
  static constexpr double kTinyBelow = 0x1p-511;
  static constexpr double kHugeAbove = 0x1p486;
  static constexpr double kTinyScale = 0x1p537;
  static constexpr double kHugeScale = 0x1p-538;

  static STRAKE_HD void add(double part, Sums<kSums>& sums) {
    const double size = std::fabs(part);
    if (size > kHugeAbove) {
      sums[2] += (size * kHugeScale) * (size * kHugeScale);
    } else if (size < kTinyBelow) {
      sums[0] += (size * kTinyScale) * (size * kTinyScale);
    } else {
      sums[1] += size * size;
    }
  }

  static double norm(const Sums<kSums>& sums) {
    if (std::isnan(sums[1])) return sums[1];
    return std::hypot(std::hypot(std::sqrt(sums[0]) / kTinyScale, std::sqrt(sums[1])),
                      std::sqrt(sums[2]) / kHugeScale);
  }
};

/// ScaledSquares::norm turns its totals into ‖x‖₂.
template <class T>
struct NormSquares {
  static constexpr int kSums = ScaledSquares::kSums;
  const T* x;

  [[nodiscard]] STRAKE_HD T load(Count i) const { return x[i]; }
  STRAKE_HD void operator()(Count /*i*/, T value, Sums<kSums>& sums) const {
    ScaledSquares::add(real_part(value), sums);
    if constexpr (kIsComplex<T>) ScaledSquares::add(value.im, sums);
  }
};

}  // namespace strake::detail
