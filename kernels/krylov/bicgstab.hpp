// The fused updates of BiCGStab; core/krylov/bicgstab.cpp has the recurrence.
#pragma once

#include "kernels/krylov/control.hpp"

namespace strake::detail {

template <class T>
struct BicgstabScalars {
  Wide<T> rho;  ///< r̂ᴴr
  double shadow_norm;
  T alpha;
  T omega;
  T beta;
  bool restarts;  ///< The next step takes r as its shadow residual and direction.

  STRAKE_HD void restart(double squared_residual) {
    restarts = true;
    rho = Wide<T>(squared_residual);
    shadow_norm = std::sqrt(squared_residual);
  }
};

template <class T>
struct BicgstabStart {
  static constexpr int kSums = 1;
  BicgstabScalars<T>* scalars;
  const T* r;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    sums[0] += squared_magnitude(r[i]);
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    *scalars = {};
    scalars->restart(sums[0]);
  }
};

/// The update of x that the last step left pending: alpha·M⁻¹p + omega·M⁻¹s.
template <class T>
struct BicgstabUpdate {
  const BicgstabScalars<T>* scalars;
  const T* preconditioned_p;
  const T* preconditioned_s;
  T alpha{};
  T omega{};

  STRAKE_HD void prepare() {
    alpha = scalars->alpha;
    omega = scalars->omega;
  }
  STRAKE_HD T operator[](Count i) const {
    // Before the first step the vectors hold nothing yet.
    if (alpha == T{} && omega == T{}) return T{};
    return alpha * preconditioned_p[i] + omega * preconditioned_s[i];
  }
};

/// Applies the pending update of x; p = r + beta·(p − omega·v).
template <class T>
struct BicgstabDirection {
  BicgstabUpdate<T> update;
  LaggingIterate<T> x;
  const T* r;
  const T* v;
  T* shadow;
  T* p;
  T beta{};
  bool restarts = false;

  STRAKE_HD bool prepare() {
    update.prepare();
    x.prepare();
    beta = update.scalars->beta;
    restarts = update.scalars->restarts;
    return true;
  }
  STRAKE_HD void operator()(Count i) const {
    const T next = restarts ? r[i] : r[i] + beta * (p[i] - update.omega * v[i]);
    x.advance(i, x.x[i], update[i]);
    p[i] = next;
    if (restarts) shadow[i] = next;
  }
};

/// s = r − alpha·v
template <class T>
struct BicgstabHalfStep {
  const BicgstabScalars<T>* scalars;
  const double* shadow_v;  ///< r̂ᴴv
  const T* r;
  const T* v;
  T* s;
  T alpha{};

  STRAKE_HD bool prepare() {
    alpha = quotient_or_zero<T>(scalars->rho, read_sum<T>(shadow_v));
    return true;
  }
  STRAKE_HD void operator()(Count i) const { s[i] = r[i] - alpha * v[i]; }
};

/// omega = tᴴs / tᴴt
template <class T>
struct BicgstabOmega {
  static constexpr int kSums = 1 + kParts<T>;
  BicgstabScalars<T>* scalars;
  const double* shadow_v;
  const T* s;
  const T* t;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    sums[0] += squared_magnitude(t[i]);
    add_to(sums, 1, inner(t[i], s[i]));
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    scalars->alpha = quotient_or_zero<T>(scalars->rho, read_sum<T>(shadow_v));
    scalars->omega = quotient_or_zero<T>(read_sum<T>(&sums[1]), Wide<T>(sums[0]));
  }
};

/// r = s − omega·t, with ‖r‖ for the stopping test and the next rho.
template <class T>
struct BicgstabResidual {
  static constexpr int kSums = 1 + kParts<T>;
  BicgstabScalars<T>* scalars;
  Control* control;
  const T* s;
  const T* t;
  const T* shadow;
  T* r;
  T omega{};

  STRAKE_HD bool prepare() {
    omega = scalars->omega;
    return true;
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const T next = s[i] - omega * t[i];
    sums[0] += squared_magnitude(next);
    add_to(sums, 1, inner(shadow[i], next));
    r[i] = next;
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    BicgstabScalars<T>& state = *scalars;
    const Wide<T> rho = read_sum<T>(&sums[1]);
    const double residual = std::sqrt(sums[0]);
    const bool restart_failed = state.restarts && state.alpha == T{} && omega == T{};
    state.beta = quotient_or_zero<T>(rho * widen(state.alpha), state.rho * widen(omega));
    state.rho = rho;
    state.restarts = false;
    // Below the rounding error of its inner product, rho has no correct digit. That counts as a
    // breakdown too.
    const double rounding_level = kEpsilon<double> * state.shadow_norm * residual;
    if (state.beta == T{} || magnitude(rho) <= rounding_level) state.restart(sums[0]);
    control->end_step(residual, restart_failed ? Halt::breakdown : Halt::running);
  }
};

template <class T>
struct BicgstabConclude {
  BicgstabUpdate<T> update;
  LaggingIterate<T> x;

  STRAKE_HD bool prepare() {
    update.prepare();
    x.prepare();
    return true;
  }
  STRAKE_HD void operator()(Count i) const { x.conclude(i, update[i]); }
};

}  // namespace strake::detail
