// A run solves A·d = scale·(b − A·x) from d = 0. The scale is a power of two that brings the norm
// near 1, so no method meets a right-hand side that is very large or very small.
#pragma once

#include <algorithm>

#include "kernels/krylov/control.hpp"

namespace strake::detail {

inline double scale_to_one(double norm) {
  return std::ldexp(1.0, -std::clamp(std::ilogb(norm), -1000, 1000));
}

template <class T>
struct ScaleResidual {
  double scale;
  const Wide<T>* residual;
  T* r;

  STRAKE_HD void operator()(Count i) const { r[i] = static_cast<T>(scale * residual[i]); }
};

/// d = x + d / scale, a candidate that replaces x only once it has been checked. Its non-finite
/// entries count as no correction, since an empty column would hide them from the residual.
template <class T>
struct ApplyCorrection {
  double scale;
  const T* x;
  T* d;

  STRAKE_HD void operator()(Count i) const {
    const T candidate = static_cast<T>(widen(x[i]) + (1 / scale) * widen(d[i]));
    d[i] = is_finite(candidate) ? candidate : x[i];
  }
};

/// x += d, except where that would overflow.
template <class T>
struct AddCorrection {
  const T* d;
  T* x;

  STRAKE_HD void operator()(Count i) const {
    if (const T sum = x[i] + d[i]; is_finite(sum)) x[i] = sum;
  }
};

/// d = scaled / scale
template <class T>
struct UnscaleCorrection {
  double scale;
  const T* scaled;
  T* d;

  STRAKE_HD void operator()(Count i) const {
    d[i] = static_cast<T>((1 / scale) * widen(scaled[i]));
  }
};

/// The gate of what a block's columns share.
struct CloseOnceAllHalt {
  const Control* controls;
  int count;
  int* stop_flag;

  STRAKE_HD void operator()(Count /*only*/) const {
    int halted = 0;
    for (int c = 0; c < count; ++c) halted += controls[c].halt() != Halt::running ? 1 : 0;
    *stop_flag = halted == count ? 1 : 0;
  }
};

/// For a method that has its whole correction after one step.
struct EndRun {
  Control* control;

  STRAKE_HD void operator()(Count /*only*/) const { control->end_step(0); }
};

}  // namespace strake::detail
