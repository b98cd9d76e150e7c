// The fused updates of LSQR; core/krylov/lsqr.cpp has the recurrence. The vectors u and v are
// stored unnormalised, and each kernel divides by beta or alpha as it reads them.
#pragma once

#include "kernels/krylov/control.hpp"

namespace strake::detail {

/// The scalars of the recurrence, which start at zero.
struct LsqrScalars {
  double alpha;    ///< ‖v‖
  double beta;     ///< ‖u‖
  double rho_bar;  ///< The last diagonal entry of R, before the next rotation.
  double phi_bar;  ///< ‖r‖
  double phi_over_rho;
  double theta_over_rho;
};

/// x += (phi / rho)·w, which the previous step left pending; z = D·v / alpha; w = z − (theta /
/// rho)·w.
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
    x[i] += static_cast<Real<T>>(now.phi_over_rho) * w[i];
    z[i] = scales[i] * (quotient_or_zero<Real<T>>(1, now.alpha) * v[i]);
    w[i] = z[i] - static_cast<Real<T>>(now.theta_over_rho) * w[i];
  }
};

/// The next left vector u = q − (alpha / beta)·u, and its norm, where q = A·z. With a null q, as at
/// the start of a run, it only computes the norm.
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

/// The next right vector v = D·t / beta − (beta / alpha)·v, where t = Aᴴu, and the next rotation.
/// `control` is null at the start of a run. The stopping test uses the identity ‖Aᴴr‖ / ‖r‖ =
/// |cosine|·‖D⁻¹v‖.
template <class T>
struct LsqrRight {
  static constexpr int kSums = 2;
  LsqrScalars* scalars;
  Control* control;
  const T* scales;
  double frobenius_norm;
  const T* t;
  T* v;
  Real<T> inverse_beta = 0;
  Real<T> factor = 0;

  STRAKE_HD bool prepare() {
    inverse_beta = quotient_or_zero<Real<T>>(1, scalars->beta);
    factor = quotient_or_zero<Real<T>>(scalars->beta, scalars->alpha);
    return true;
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const T next = v[i] = inverse_beta * (scales[i] * t[i]) - factor * v[i];
    sums[0] += squared_magnitude(next);
    sums[1] += squared_magnitude(widen(next) / (real_part(scales[i]) * frobenius_norm));
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    LsqrScalars& state = *scalars;
    state.alpha = std::sqrt(sums[0]);
    if (control == nullptr) {
      state.rho_bar = state.alpha;
      state.phi_bar = state.beta;
      return;
    }
    const double rho = std::hypot(state.rho_bar, state.beta);
    state.phi_over_rho = 0;
    if (!(rho > 0)) return control->end_step(state.phi_bar, Halt::breakdown);
    const double cosine = state.rho_bar / rho;
    const double sine = state.beta / rho;
    state.phi_over_rho = cosine * state.phi_bar / rho;
    state.theta_over_rho = sine * state.alpha / rho;
    state.rho_bar = -cosine * state.alpha;
    state.phi_bar *= sine;
    control->end_least_squares_step(state.phi_bar, std::fabs(cosine) * std::sqrt(sums[1]));
  }
};

/// Makes D from the norms of A's columns. Each entry is a power of two near the inverse norm, so
/// scaling causes no rounding error. An empty column takes `default_norm`.
template <class T>
struct LsqrScales {
  const double* norms;  ///< If null, every column takes `default_norm`.
  double default_norm;
  T* scales;

  STRAKE_HD void operator()(Count i) const {
    // Within this range of exponents, a scale and its inverse are both normal numbers.
    constexpr int kRange = std::numeric_limits<Real<T>>::max_exponent - 2;
    const double norm = norms != nullptr && norms[i] > 0 ? norms[i] : default_norm;
    scales[i] =
        from_parts<T>(std::ldexp(1.0, std::min(std::max(-std::ilogb(norm), -kRange), +kRange)), 0);
  }
};

}  // namespace strake::detail
