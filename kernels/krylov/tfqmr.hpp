// The fused updates of TFQMR; core/krylov/tfqmr.cpp has the recurrence.
#pragma once

#include "kernels/krylov/control.hpp"
#include "kernels/krylov/shadow.hpp"

namespace strake::detail {

template <class T>
struct TfqmrScalars {
  Wide<T> rho;  ///< r̂ᴴw
  T alpha;
  T beta;
  double tau_squared;
  double weight;  ///< The weight of the newest half step in x and r.
};

template <class T>
struct TfqmrState {
  TfqmrScalars<T>* scalars;
  Count first_row;
  T* r;
  T* w;
  T* y;
  T* u;
  T* v;
  T* d;
  T* pending;  ///< The update that x has yet to receive.
  TfqmrScalars<T> now{};

  STRAKE_HD bool prepare() {
    now = *scalars;
    return true;
  }
  /// Term i of the inner product with r̂.
  [[nodiscard]] STRAKE_HD Wide<T> shadow_term(Count i, T value) const {
    return ShadowRow(first_row + i)[0] * widen(value);
  }
  /// The smoothing step, which moves x and r towards the iterate and the residual of CGS.
  STRAKE_HD void smooth(Count i) const {
    const auto weight = static_cast<Real<T>>(now.weight);
    pending[i] += weight * d[i];
    d[i] = (1 - weight) * d[i];
    r[i] = (1 - weight) * r[i] + weight * w[i];
  }
};

template <class T>
struct TfqmrStart : TfqmrState<T> {
  static constexpr int kSums = 1 + kParts<T>;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    this->w[i] = this->r[i];
    this->y[i] = this->u[i] = this->v[i] = this->d[i] = this->pending[i] = T{};
    sums[0] += squared_magnitude(this->r[i]);
    add_to(sums, 1, this->shadow_term(i, this->r[i]));
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    *this->scalars = {.rho = read_sum<T>(&sums[1]),
                      .alpha = T{},
                      .beta = T{},
                      .tau_squared = sums[0],
                      .weight = 0};
  }
};

/// Applies the pending update of x; y = w + beta·y; v = beta·(u + beta·v).
template <class T>
struct TfqmrDirection {
  TfqmrState<T> s;
  LaggingIterate<T> x;

  STRAKE_HD bool prepare() {
    x.prepare();
    return s.prepare();
  }
  STRAKE_HD void operator()(Count i) const {
    x.advance(i, x.x[i], s.pending[i]);
    s.pending[i] = T{};
    s.y[i] = s.w[i] + s.now.beta * s.y[i];
    s.v[i] = s.now.beta * (s.u[i] + s.now.beta * s.v[i]);
  }
};

/// v += u; alpha = rho / r̂ᴴv
template <class T>
struct TfqmrAlpha {
  static constexpr int kSums = kParts<T>;
  TfqmrState<T> s;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    add_to(sums, 0, s.shadow_term(i, s.v[i] += s.u[i]));
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    s.scalars->alpha = quotient_or_zero<T>(s.scalars->rho, read_sum<T>(sums.data()));
  }
};

/// d += alpha·z; w −= alpha·u; and the weight of this half step.
template <class T>
struct TfqmrHalfStep {
  static constexpr int kSums = 1 + kParts<T>;
  TfqmrState<T> s;
  const T* z;
  bool is_first;

  STRAKE_HD bool prepare() { return s.prepare(); }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    if (!is_first) s.smooth(i);
    s.d[i] += s.now.alpha * z[i];
    if (is_first) s.y[i] -= s.now.alpha * s.v[i];
    const T w = s.w[i] -= s.now.alpha * s.u[i];
    sums[0] += squared_magnitude(w);
    add_to(sums, 1, s.shadow_term(i, w));
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    TfqmrScalars<T>& state = *s.scalars;
    state.weight = quotient_or_zero<double>(state.tau_squared, state.tau_squared + sums[0]);
    state.tau_squared = state.weight * sums[0];
    if (is_first) return;
    state.beta = quotient_or_zero<T>(read_sum<T>(&sums[1]), state.rho);
    state.rho = read_sum<T>(&sums[1]);
  }
};

/// Smooths the second half step, and computes ‖r‖ for the stopping test.
template <class T>
struct TfqmrResidual {
  static constexpr int kSums = 1;
  TfqmrState<T> s;
  Control* control;

  STRAKE_HD bool prepare() { return s.prepare(); }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    s.smooth(i);
    sums[0] += squared_magnitude(s.r[i]);
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    const bool broke_down = is_zero(s.now.alpha) || is_zero(s.now.beta);
    control->end_step(std::sqrt(sums[0]), broke_down ? Halt::breakdown : Halt::running);
  }
};

}  // namespace strake::detail
