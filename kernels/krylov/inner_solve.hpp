// Kernels for a solve inside another, which must start without the host. Its right-hand side is
// scaled by a power of two that the device derives from the three sums of ScaledSquares.
#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/krylov/control.hpp"
#include "kernels/vector/reductions.hpp"

namespace strake::detail {

/// About log₂ of the norm whose sums of squares these are, or 0 for a zero vector. The limit keeps
/// two to that power, and its inverse, finite.
STRAKE_HD int norm_exponent(const double* squares) {
  constexpr int kLimit = 1000;
  int exponent = 0;
  if (squares[2] > 0) {
    exponent = std::ilogb(squares[2]) / 2 - std::ilogb(ScaledSquares::kHugeScale);
  } else if (squares[1] > 0) {
    exponent = std::ilogb(squares[1]) / 2;
  } else if (squares[0] > 0) {
    exponent = std::ilogb(squares[0]) / 2 - std::ilogb(ScaledSquares::kTinyScale);
  }
  return exponent > kLimit ? kLimit : exponent < -kLimit ? -kLimit : exponent;
}

/// y = x·2^(sign·exponent), or y plus that.
template <class T>
struct ScaleByNorm {
  const double* squares;
  int sign;
  bool adds;
  const T* x;
  T* y;
  double scale = 1;

  STRAKE_HD bool prepare() {
    scale = std::ldexp(1.0, sign * norm_exponent(squares));
    return true;
  }
  [[nodiscard]] STRAKE_HD T load(Count i) const { return x[i]; }
  STRAKE_HD void operator()(Count i, T value) const {
    const auto scaled = static_cast<T>(scale * widen(value));
    y[i] = adds ? y[i] + scaled : scaled;
  }
};

/// Sets up each column's stopping test for one run of an inner solve. A column stays idle if the
/// outer solve has stopped, or if its residual is already small enough.
struct BeginInnerRun {
  const int* outer_stop_flag;  ///< May be null.
  const double* squares;       ///< Of each column's residual, before it is scaled.
  bool is_first;               ///< The residual is the right-hand side.
  double rtol;
  double epsilon;
  Count steps;
  double* targets;  ///< The first run sets these, without the scale, and later ones keep them.
  Control* controls;

  STRAKE_HD void operator()(Count column) const {
    const double* sums = squares + column * ScaledSquares::kSums;
    const double norm =
        std::hypot(std::hypot(std::sqrt(sums[0]) / ScaledSquares::kTinyScale, std::sqrt(sums[1])),
                   std::sqrt(sums[2]) / ScaledSquares::kHugeScale);
    if (is_first) targets[column] = std::fmax(rtol, epsilon) * norm;
    Control control = Control::idle();
    if ((outer_stop_flag == nullptr || *outer_stop_flag == 0) && norm > targets[column]) {
      const double scale = std::ldexp(1.0, -norm_exponent(sums));
      control.stop_flag = static_cast<int>(Halt::running);
      // CG lowers the error even while its residual rises, so the last iterate is the one to take.
      control.keeps_last = true;
      control.step_limit = control.patience = steps;
      control.start = control.progress = control.milestone = control.estimate = control.best =
          scale * norm;
      control.target = scale * targets[column];
      control.divergence_bound = control.progress_bound = control.start / epsilon;
      control.required_rate = 1;
    }
    controls[column] = control;
  }
};

}  // namespace strake::detail
