// The fused updates of conjugate gradients; core/krylov/cg.cpp has the recurrence.
#pragma once

#include "kernels/krylov/control.hpp"

namespace strake::detail {

/// The scalars of the recurrence, which start at zero.
struct CgScalars {
  double rho;  ///< rᴴz
  double alpha;
  double beta;
  double energy;  ///< xᴴAx, the sum of all steps' alpha·rho

  STRAKE_HD void update_rho(double next_rho) {
    beta = rho == 0 ? 0 : next_rho / rho;
    rho = next_rho;
  }
};

/// The preconditioned residual z = diag(diagonal)·vector. A null diagonal stands for the identity.
template <class T>
struct Preconditioned {
  const T* vector;
  const T* diagonal;

  STRAKE_HD T operator[](Count i) const {
    return diagonal != nullptr ? diagonal[i] * vector[i] : vector[i];
  }
};

/// Computes rho = rᴴz and beta, in the steps where CgResidual has not done so.
template <class T>
struct CgBeta {
  static constexpr int kSums = 1;
  CgScalars* scalars;
  const T* r;
  Preconditioned<T> z;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    sums[0] += real_part(inner(r[i], z[i]));
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const { scalars->update_rho(sums[0]); }
};

/// Computes rho = rᴴz and beta = −Re(qᴴz) / pᴴq, where pᴴq is the previous rho / alpha.
template <class T>
struct FlexibleCgBeta {
  static constexpr int kSums = 2;
  CgScalars* scalars;
  const T* r;
  const T* z;
  const T* q;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    sums[0] += real_part(inner(r[i], z[i]));
    sums[1] += real_part(inner(q[i], z[i]));
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    scalars->beta = scalars->rho == 0 ? 0 : -sums[1] * scalars->alpha / scalars->rho;
    scalars->rho = sums[0];
  }
};

/// Returns the step length alpha, or zero if it shows that the matrix is indefinite. On a positive
/// or negative definite matrix, alpha is finite and never changes sign.
template <class R>
STRAKE_HD R definite_step(double alpha, double previous) {
  const auto step = static_cast<R>(alpha);
  return is_finite(step) && (previous == 0 || (step < 0) == (previous < 0)) ? step : 0;
}

/// x += alpha·p, which the previous step left pending; then p = z + beta·p.
template <class T>
struct CgDirection {
  static constexpr bool kIsBatchable = true;
  const CgScalars* scalars;
  LaggingIterate<T> x;
  Preconditioned<T> z;
  T* p;
  Real<T> alpha = 0;
  Real<T> beta = 0;

  STRAKE_HD bool prepare() {
    x.prepare();
    alpha = static_cast<Real<T>>(scalars->alpha);
    beta = static_cast<Real<T>>(scalars->beta);
    return true;
  }
  struct Loaded {
    T x;
    T p;
    T z;
  };
  [[nodiscard]] STRAKE_HD Loaded load(Count i) const { return {x.x[i], p[i], z[i]}; }
  STRAKE_HD void operator()(Count i, Loaded in) const {
    x.advance(i, in.x, alpha * in.p);
    p[i] = in.z + beta * in.p;
  }
};

/// r −= alpha·q, with ‖r‖ for the stopping test and, for a diagonal preconditioner, the next rho.
template <class T>
struct CgResidual {
  static constexpr bool kIsBatchable = true;
  static constexpr int kSums = 2;
  CgScalars* scalars;
  Control* control;
  const double* curvature;  ///< pᴴAp
  const T* q;
  const T* diagonal;
  T* r;
  bool computes_rho;
  Real<T> alpha = 0;

  STRAKE_HD bool prepare() {
    alpha = definite_step<Real<T>>(scalars->rho / *curvature, scalars->alpha);
    return true;
  }
  struct Loaded {
    T r;
    T q;
    T diagonal;
  };
  [[nodiscard]] STRAKE_HD Loaded load(Count i) const {
    return {r[i], q[i], diagonal != nullptr ? diagonal[i] : T(1)};
  }
  STRAKE_HD void operator()(Count i, Loaded in, Sums<kSums>& sums) const {
    const T next = in.r - alpha * in.q;
    sums[0] += squared_magnitude(next);
    sums[1] += real_part(inner(next, in.diagonal * next));
    r[i] = next;
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    scalars->alpha = alpha;
    // CG minimises the A-norm of the error, while its residual may rise for many steps. A step
    // lowers the square of that norm by alpha·rho, which is thus a lower bound on the squared error
    // before the step. Dividing by xᴴAx gives an estimate of the relative error.
    const double decrease = std::fabs(alpha * scalars->rho);
    scalars->energy += decrease;
    if (decrease > 0) control->note_relative_error(std::sqrt(decrease / scalars->energy));
    if (computes_rho) scalars->update_rho(sums[1]);
    control->end_step(std::sqrt(sums[0]), alpha == 0 ? Halt::indefinite : Halt::running);
  }
};

}  // namespace strake::detail
