// Sparse matrix-vector kernels, for for_each_row. Each runs first on the local block. It then runs
// on the halo block, with `adds` set and the ghost values as x.
#pragma once

#include "kernels/compensated.hpp"
#include "kernels/kernel.hpp"

namespace strake::detail {

/// y = A·x
template <class T>
struct Product {
  using Scalar = T;
  using Sum = T;
  static constexpr int kSums = 0;
  const T* x;
  T* y;
  bool adds = false;

  static STRAKE_HD Sum term(T a, T operand) { return a * operand; }
  STRAKE_HD void operator()(Index row, Sum sum, Sums<0>& /*none*/) const {
    y[row] = adds ? y[row] + sum : sum;
  }
};

/// y = A·x, and this rank's part of wᴴy in the same pass.
template <class T>
struct ProductDot {
  using Scalar = T;
  using Sum = T;
  static constexpr int kSums = kParts<T>;
  const T* x;
  T* y;
  const T* w;
  double* dot;
  bool adds = false;

  static STRAKE_HD Sum term(T a, T operand) { return a * operand; }
  STRAKE_HD void operator()(Index row, Sum sum, Sums<kSums>& sums) const {
    add_to(sums, 0, inner(w[row], sum));
    y[row] = adds ? y[row] + sum : sum;
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    for (int s = 0; s < kSums; ++s) dot[s] = adds ? dot[s] + sums[s] : sums[s];
  }
};

/// r = b − A·x, summed in twice double precision whatever T is. A singular system can produce a
/// huge x. In working precision b would then be lost to rounding, and the residual could come out
/// as zero.
template <class T>
struct Residual {
  using Scalar = T;
  using Sum = Compensated<Wide<T>>;
  static constexpr int kSums = 0;
  const T* x;
  const Wide<T>* b;
  Wide<T>* r;
  Sum* local_sums;  ///< Carries a row from the local block to the halo block; null without a halo.
  bool adds = false;

  static STRAKE_HD Sum term(T a, T operand) { return Sum::product(widen(a), widen(operand)); }
  STRAKE_HD void operator()(Index row, Sum sum, Sums<0>& /*none*/) const {
    if (adds) {
      sum += local_sums[row];
    } else if (local_sums != nullptr) {
      local_sums[row] = sum;
    }
    r[row] = sum.subtracted_from(b[row]);
  }
};

/// y = |A|·|x|, the scale of the rounding errors in a residual.
template <class T>
struct MagnitudeProduct {
  using Scalar = T;
  using Sum = double;
  static constexpr int kSums = 0;
  const T* x;
  Wide<T>* y;
  bool adds = false;

  static STRAKE_HD Sum term(T a, T operand) { return magnitude(a) * magnitude(operand); }
  STRAKE_HD void operator()(Index row, Sum sum, Sums<0>& /*none*/) const {
    y[row] = Wide<T>(adds ? real_part(y[row]) + sum : sum);
  }
};

/// Each row's 2-norm, without intermediate overflow or underflow. x must be readable, but its
/// values are not used.
template <class T>
struct RowNorms {
  struct Sum {
    double norm;
    STRAKE_HD Sum& operator+=(Sum other) {
      norm = std::hypot(norm, other.norm);
      return *this;
    }
  };
  static constexpr int kSums = 0;
  const T* x;
  double* norms;
  bool adds = false;

  static STRAKE_HD Sum term(T a, T /*operand*/) { return {magnitude(a)}; }
  STRAKE_HD void operator()(Index row, Sum sum, Sums<0>& /*none*/) const {
    norms[row] = adds ? std::hypot(norms[row], sum.norm) : sum.norm;
  }
};

}  // namespace strake::detail
