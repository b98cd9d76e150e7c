// The fused updates of pipelined CG; core/krylov/pipecg.cpp has the recurrence.
#pragma once

#include "kernels/krylov/cg.hpp"

namespace strake::detail {

/// The scalars of the recurrence, which start at zero.
struct PipeCgScalars {
  CgScalars last;  ///< The scalars of the step whose update of x is pending.
  double alpha;
  double beta;
};

template <class T>
struct PipeCgVectors {
  T* r;
  T* u;
  T* w;
  T* p;
  T* s;
  T* q;
  T* z;
};

/// Makes all vector updates of a step, and computes ‖r‖², rᴴu and wᴴu. With a null `control`, as at
/// the start of a run, it computes only those three.
template <class T>
struct PipeCgUpdate {
  static constexpr int kSums = 3;
  PipeCgScalars* scalars;
  Control* control;
  LaggingIterate<T> x;
  PipeCgVectors<T> v;
  const T* m;
  const T* n;
  Real<T> pending = 0;
  Real<T> alpha = 0;
  Real<T> beta = 0;

  STRAKE_HD bool prepare() {
    x.prepare();
    pending = static_cast<Real<T>>(scalars->last.alpha);
    alpha = static_cast<Real<T>>(scalars->alpha);
    beta = static_cast<Real<T>>(scalars->beta);
    return true;
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    T r = v.r[i];
    T u = v.u[i];
    T w = v.w[i];
    if (control != nullptr) {
      const T old_p = v.p[i];
      const T s = w + beta * v.s[i];
      const T q = m[i] + beta * v.q[i];
      const T z = n[i] + beta * v.z[i];
      x.advance(i, x.x[i], pending * old_p);
      v.p[i] = u + beta * old_p;
      v.s[i] = s;
      v.q[i] = q;
      v.z[i] = z;
      v.r[i] = r -= alpha * s;
      v.u[i] = u -= alpha * q;
      v.w[i] = w -= alpha * z;
    }
    sums[0] += squared_magnitude(r);
    sums[1] += real_part(inner(r, u));
    sums[2] += real_part(inner(w, u));
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    PipeCgScalars& state = *scalars;
    state.last.alpha = alpha;
    state.last.update_rho(sums[1]);
    state.beta = state.last.beta;
    const double curvature = sums[2] - (alpha != 0 ? state.beta * sums[1] / alpha : 0);
    state.alpha = definite_step<Real<T>>(sums[1] / curvature, alpha);
    if (control == nullptr) return;
    // After the first step, a curvature pᴴAp of the wrong sign may come from rounding errors in the
    // recurrences, so it does not prove that A is indefinite.
    const Halt failure = control->steps == 0 ? Halt::indefinite : Halt::no_progress;
    control->end_step(std::sqrt(sums[0]), state.alpha == 0 || alpha == 0 ? failure : Halt::running);
  }
};

}  // namespace strake::detail
