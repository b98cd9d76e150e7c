// A run solves A·d = scale·(b − A·x) from d = 0. The scale is a power of two that brings the norm
// near 1, so no method meets a right-hand side that is very large or very small.
#pragma once

#include <algorithm>

#include "kernels/krylov/control.hpp"

namespace strake::detail {

/// The clamp keeps the scale and its inverse within the normal range of a double, 2^±1022.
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

/// d = x + d / scale, the candidate that replaces x once its residual has been checked. An entry
/// that is not finite keeps the value of x, since the residual would not reveal it if its column of
/// A is empty.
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

/// Sets the stop flag of the work that all columns share, once every column has stopped.
struct StopWhenAllHalt {
  const Control* controls;
  int count;
  int* stop_flag;

  STRAKE_HD void operator()(Count /*only*/) const {
    int halted = 0;
    for (int c = 0; c < count; ++c) halted += controls[c].halt() != Halt::running ? 1 : 0;
    *stop_flag = halted == count ? 1 : 0;
  }
};

/// Ends the run of a method that computes its whole correction in one step.
struct EndRun {
  Control* control;

  STRAKE_HD void operator()(Count /*only*/) const { control->end_step(0); }
};

}  // namespace strake::detail
