// The fused updates of MINRES; core/krylov/minres.cpp has the recurrence.
#pragma once

#include "kernels/krylov/control.hpp"

namespace strake::detail {

/// The scalars of the recurrence, which start at zero.
struct MinresScalars {
  double sign;  ///< −1 if M is negative definite, and +1 otherwise.
  double beta;
  double previous_beta;
  // The last Givens rotation, and its effect on the next column of the tridiagonal matrix.
  double cosine;
  double sine;
  double delta_bar;
  double next_epsilon;
  double phi_bar;  ///< The residual's M⁻¹-norm.
  // The newest column of R, from the top down to the diagonal.
  double epsilon;
  double delta;
  double gamma;
  double phi;
  double pending_phi;  ///< The step along w that x has yet to take.
  Halt failure;

  STRAKE_HD void begin(double y_dot_z) {
    sign = y_dot_z < 0 ? -1 : 1;
    phi_bar = beta = std::sqrt(sign * y_dot_z);
    cosine = -1;
  }

  /// Applies the last rotation to the new column, and finds the next, which eliminates beta.
  STRAKE_HD void rotate(double alpha, double y_dot_z) {
    previous_beta = beta;
    beta = std::sqrt(sign * y_dot_z);
    epsilon = next_epsilon;
    delta = cosine * delta_bar + sine * alpha;
    const double gamma_bar = sine * delta_bar - cosine * alpha;
    next_epsilon = sine * beta;
    delta_bar = -cosine * beta;
    gamma = std::hypot(gamma_bar, beta);
    if (!(gamma > 0) || !std::isfinite(gamma)) {
      failure = sign * y_dot_z < 0 ? Halt::indefinite : Halt::breakdown;
      return;
    }
    cosine = gamma_bar / gamma;
    sine = beta / gamma;
    phi = cosine * phi_bar;
    phi_bar *= sine;
  }
};

/// Computes beta = √(yᴴz) and the next rotation. `alpha` is null at the start of a run.
template <class T>
struct MinresBeta {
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

/// The three-term Lanczos recurrence for y, with q = A·v.
template <class T>
struct MinresLanczos {
  const MinresScalars* scalars;
  const double* alpha;
  const T* q;
  T* y;
  T* previous_y;
  Real<T> y_factor = 0;
  Real<T> previous_y_factor = 0;

  STRAKE_HD bool prepare() {
    y_factor = quotient_or_zero<Real<T>>(*alpha, scalars->beta);
    previous_y_factor = quotient_or_zero<Real<T>>(scalars->beta, scalars->previous_beta);
    return true;
  }
  STRAKE_HD void operator()(Count i) const {
    const T old = y[i];
    y[i] = q[i] - y_factor * old - previous_y_factor * previous_y[i];
    previous_y[i] = old;
  }
};

/// Applies the pending update of x, and computes the next direction w, r and ‖r‖.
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
    x.advance(i, x.x[i], static_cast<T>(now.pending_phi * old));
    if (now.failure == Halt::running) {
      const Wide<T> next = widen(v[i]) - now.epsilon * widen(previous_w[i]) - now.delta * old;
      previous_w[i] = w[i];
      w[i] = static_cast<T>(1 / now.gamma * next);
      r[i] = static_cast<T>(now.sine * now.sine * widen(r[i]) - now.phi / now.gamma * widen(y[i]));
    }
    sums[0] += squared_magnitude(r[i]);
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    scalars->pending_phi = now.failure == Halt::running ? now.phi : 0;
    control->end_step(std::sqrt(sums[0]), now.failure);
  }
};

}  // namespace strake::detail
