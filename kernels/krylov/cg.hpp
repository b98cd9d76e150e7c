// The fused updates of conjugate gradients; core/krylov/cg.cpp has the recurrence.
#pragma once

#include "kernels/krylov/control.hpp"

namespace strake::detail {

/// Starts as zeros.
struct CgScalars {
  Sums<2> curvature;  ///< pᴴAp
  double rho;         ///< rᴴz
  double alpha;
  double beta;

  STRAKE_HD void turn(double next_rho) {
    beta = rho == 0 ? 0 : next_rho / rho;
    rho = next_rho;
  }
};

/// The preconditioned residual z: a stored vector, times a diagonal unless that is null.
template <class T>
struct Preconditioned {
  const T* vector;
  const T* diagonal;

  STRAKE_HD T operator[](Count i) const {
    return diagonal != nullptr ? diagonal[i] * vector[i] : vector[i];
  }
};

/// rho = rᴴz, where CgResidual could not take it along.
template <class T>
struct CgProject {
  static constexpr int kSums = 1;
  CgScalars* scalars;
  const T* r;
  Preconditioned<T> z;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    sums[0] += real_part(inner(r[i], z[i]));
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const { scalars->turn(sums[0]); }
};

/// x += alpha·p, from the step before; p = z + beta·p
template <class T>
struct CgDirection {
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

/// r −= alpha·q, with ‖r‖ for the stop test and, for a diagonal preconditioner, the next rho.
template <class T>
struct CgResidual {
  static constexpr int kSums = 2;
  CgScalars* scalars;
  Control* control;
  const T* q;
  const T* diagonal;
  T* r;
  bool gives_rho;
  Real<T> alpha = 0;

  STRAKE_HD bool prepare() {
    alpha = static_cast<Real<T>>(scalars->rho / scalars->curvature[0]);
    // On a definite matrix, of either sign, alpha keeps its sign.
    if (!is_finite(alpha) || (scalars->alpha != 0 && (alpha < 0) != (scalars->alpha < 0))) {
      alpha = 0;
    }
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
    if (gives_rho) scalars->turn(sums[1]);
    control->end_step(std::sqrt(sums[0]), alpha == 0 ? Halt::indefinite : Halt::running);
  }
};

template <class T>
struct CgConclude {
  const CgScalars* scalars;
  LaggingIterate<T> x;
  const T* p;
  Real<T> alpha = 0;

  STRAKE_HD bool prepare() {
    x.prepare();
    alpha = static_cast<Real<T>>(scalars->alpha);
    return true;
  }
  STRAKE_HD void operator()(Count i) const { x.conclude(i, alpha * p[i]); }
};

}  // namespace strake::detail
