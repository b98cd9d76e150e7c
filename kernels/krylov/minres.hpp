// The fused updates of MINRES; core/krylov/minres.cpp has the recurrence.
#pragma once

#include "kernels/krylov/control.hpp"

namespace strake::detail {

/// Starts as zeros.
struct MinresScalars {
  double sign;  ///< Of the preconditioner.
  double beta;
  double previous_beta;
  // The last rotation, and what it has left for the next column of the tridiagonal matrix.
  double cosine;
  double sine;
  double below;
  double above;
  double residual;  ///< In the norm of M⁻¹.
  // The newest column of the triangular factor.
  double far;
  double near;
  double pivot;
  double step;
  double pending_step;
  Halt trouble;

  STRAKE_HD void begin(double square) {
    sign = square < 0 ? -1 : 1;
    residual = beta = std::sqrt(sign * square);
    cosine = -1;
  }

  STRAKE_HD void rotate(double alpha, double square) {
    previous_beta = beta;
    beta = std::sqrt(sign * square);
    far = above;
    near = cosine * below + sine * alpha;
    const double diagonal = sine * below - cosine * alpha;
    above = sine * beta;
    below = -cosine * beta;
    pivot = std::hypot(diagonal, beta);
    if (!(pivot > 0) || !std::isfinite(pivot)) {
      trouble = sign * square < 0 ? Halt::indefinite : Halt::breakdown;
      return;
    }
    cosine = diagonal / pivot;
    sine = beta / pivot;
    step = cosine * residual;
    residual *= sine;
  }
};

/// The next beta, from yᴴz. With no `alpha` it is the first.
template <class T>
struct MinresProject {
  static constexpr int kSums = 1;
  MinresScalars* scalars;
  const double* alpha;
  const T* y;
  const T* z;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    sums[0] += real_part(inner(y[i], z[i]));
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    alpha != nullptr ? scalars->rotate(*alpha, sums[0]) : scalars->begin(sums[0]);
  }
};

/// v = z / beta
template <class T>
struct MinresNormalise {
  const MinresScalars* scalars;
  const T* z;
  T* v;
  Real<T> factor = 0;

  STRAKE_HD bool prepare() {
    factor = quotient_or_zero<Real<T>>(scalars->sign, scalars->beta);
    return true;
  }
  STRAKE_HD void operator()(Count i) const { v[i] = factor * z[i]; }
};

/// The step of Lanczos on y and the y before it.
template <class T>
struct MinresExtend {
  const MinresScalars* scalars;
  const double* alpha;
  const T* q;
  T* y;
  T* previous_y;
  Real<T> own = 0;
  Real<T> previous = 0;

  STRAKE_HD bool prepare() {
    own = quotient_or_zero<Real<T>>(*alpha, scalars->beta);
    previous = quotient_or_zero<Real<T>>(scalars->beta, scalars->previous_beta);
    return true;
  }
  STRAKE_HD void operator()(Count i) const {
    const T old = y[i];
    y[i] = q[i] - own * old - previous * previous_y[i];
    previous_y[i] = old;
  }
};

/// The pending update of x, the next direction w, and r with its norm.
template <class T>
struct MinresUpdate {
  static constexpr int kSums = 1;
  MinresScalars* scalars;
  Control* control;
  LaggingIterate<T> x;
  const T* v;
  const T* y;
  T* w;
  T* previous_w;
  T* r;
  MinresScalars now{};

  STRAKE_HD bool prepare() {
    x.prepare();
    now = *scalars;
    return true;
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const Wide<T> old = widen(w[i]);
    x.advance(i, x.x[i], static_cast<T>(now.pending_step * old));
    if (now.trouble == Halt::running) {
      const Wide<T> next = widen(v[i]) - now.far * widen(previous_w[i]) - now.near * old;
      previous_w[i] = w[i];
      w[i] = static_cast<T>(1 / now.pivot * next);
      r[i] = static_cast<T>(now.sine * now.sine * widen(r[i]) - now.step / now.pivot * widen(y[i]));
    }
    sums[0] += squared_magnitude(r[i]);
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    scalars->pending_step = now.trouble == Halt::running ? now.step : 0;
    control->end_step(std::sqrt(sums[0]), now.trouble);
  }
};

}  // namespace strake::detail
