// The fused updates of LSQR; core/krylov/lsqr.cpp has the recurrence.
#pragma once

#include "kernels/krylov/control.hpp"

namespace strake::detail {

/// Starts as zeros.
struct LsqrScalars {
  double alpha;  ///< ‖v‖
  double beta;   ///< ‖u‖
  double diagonal;
  double residual;
  double step;
  double turn;
};

/// x += step·w, from the step before; z = D·v / alpha; w = z − turn·w
template <class T>
struct LsqrDirection {
  const LsqrScalars* scalars;
  const T* scales;
  const T* v;
  T* z;
  T* w;
  T* x;
  LsqrScalars now{};

  STRAKE_HD bool prepare() {
    now = *scalars;
    return true;
  }
  STRAKE_HD void operator()(Count i) const {
    x[i] += static_cast<Real<T>>(now.step) * w[i];
    z[i] = scales[i] * (quotient_or_zero<Real<T>>(1, now.alpha) * v[i]);
    w[i] = z[i] - static_cast<Real<T>>(now.turn) * w[i];
  }
};

/// u = q − (alpha / beta)·u, and its norm. With no q it only takes the norm.
template <class T>
struct LsqrLeft {
  static constexpr int kSums = 1;
  LsqrScalars* scalars;
  const T* q;
  T* u;
  Real<T> factor = 0;

  STRAKE_HD bool prepare() {
    factor = quotient_or_zero<Real<T>>(scalars->alpha, scalars->beta);
    return true;
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    if (q != nullptr) u[i] = q[i] - factor * u[i];
    sums[0] += squared_magnitude(u[i]);
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const { scalars->beta = std::sqrt(sums[0]); }
};

/// v = D·t / beta − (beta / alpha)·v, and the rotation. With no `control` it is the first v.
template <class T>
struct LsqrRight {
  static constexpr int kSums = 2;
  LsqrScalars* scalars;
  Control* control;
  const T* scales;
  double frobenius_norm;
  const T* t;
  T* v;
  Real<T> gain = 0;
  Real<T> factor = 0;

  STRAKE_HD bool prepare() {
    gain = quotient_or_zero<Real<T>>(1, scalars->beta);
    factor = quotient_or_zero<Real<T>>(scalars->beta, scalars->alpha);
    return true;
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const T next = v[i] = gain * (scales[i] * t[i]) - factor * v[i];
    sums[0] += squared_magnitude(next);
    sums[1] += squared_magnitude(widen(next) / (real_part(scales[i]) * frobenius_norm));
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    LsqrScalars& state = *scalars;
    state.alpha = std::sqrt(sums[0]);
    if (control == nullptr) {
      state.diagonal = state.alpha;
      state.residual = state.beta;
      return;
    }
    const double pivot = std::hypot(state.diagonal, state.beta);
    state.step = 0;
    if (!(pivot > 0)) return control->end_step(state.residual, Halt::breakdown);
    const double cosine = state.diagonal / pivot;
    const double sine = state.beta / pivot;
    state.step = cosine * state.residual / pivot;
    state.turn = sine * state.alpha / pivot;
    state.diagonal = -cosine * state.alpha;
    state.residual *= sine;
    control->end_least_squares_step(state.residual, std::fabs(cosine) * std::sqrt(sums[1]));
  }
};

/// Makes the scales from the norms of the columns: powers of two, and any for an empty column.
template <class T>
struct LsqrScales {
  const double* norms;  ///< Null to take `otherwise` for all.
  double otherwise;
  T* scales;

  STRAKE_HD void operator()(Count i) const {
    constexpr int kRange = std::numeric_limits<Real<T>>::max_exponent - 2;
    const double norm = norms != nullptr && norms[i] > 0 ? norms[i] : otherwise;
    scales[i] =
        from_parts<T>(std::ldexp(1.0, std::min(std::max(-std::ilogb(norm), -kRange), +kRange)), 0);
  }
};

}  // namespace strake::detail
