// The fused updates of IDR(s); core/krylov/idr.cpp has the recurrence. The step's place in its
// cycle lives on the device, so every step is the same sequence of launches.
#pragma once

#include "kernels/krylov/control.hpp"
#include "kernels/krylov/shadow.hpp"

namespace strake::detail {

/// The dimension s of the shadow space.
constexpr int kShadows = ShadowRow::kVectors;

/// The scalars of the recurrence, which start at zero. One thread works on them.
template <class T>
struct IdrScalars {
  using W = Wide<T>;
  using Row = std::array<W, kShadows>;
  std::array<Row, kShadows> m;  ///< PᴴG, which is lower triangular.
  Row f;                        ///< Pᴴr
  std::array<T, kShadows> c;    ///< The coefficients of G and U for the next kernel.
  T omega;
  T beta;
  double squared_residual;
  int k;  ///< The step within the cycle, from 0. It is kShadows in the last.

  /// Finds c by forward substitution with the rows and columns [first, end) of PᴴG. The other
  /// entries of c are zero.
  STRAKE_HD void solve(Row rhs, int first, int end) {
    c = {};
    for (int j = first; j < end; ++j) {
      c[j] = quotient_or_zero<T>(rhs[j], m[j][j]);
      for (int i = j + 1; i < end; ++i) rhs[i] -= m[i][j] * widen(c[j]);
    }
  }

  /// From `shadow_dots` = Pᴴg, finds the c that makes g − G·c orthogonal to the first k shadow
  /// vectors, column k of PᴴG, and beta.
  STRAKE_HD void biorthogonalise(const Row& shadow_dots) {
    solve(shadow_dots, 0, k);
    for (int i = k; i < kShadows; ++i) {
      m[i][k] = shadow_dots[i];
      for (int j = 0; j < k; ++j) m[i][k] -= m[i][j] * widen(c[j]);
    }
    beta = quotient_or_zero<T>(f[k], m[k][k]);
  }

  /// Chooses omega = gᴴr / gᴴg, which minimises the residual along g. If the cosine of the angle
  /// between g and r is below kappa, omega is enlarged as if it were kappa, because a small omega
  /// would make the next cycle inaccurate. The value 0.7 is also Ginkgo's default.
  STRAKE_HD void end_cycle(W g_dot_r, double squared_g) {
    constexpr double kKappa = 0.7;
    const double least = kKappa * std::sqrt(squared_g * squared_residual);
    const double size = magnitude(g_dot_r);
    if (size < least) g_dot_r = size > 0 ? least / size * g_dot_r : W(least);
    c = {};
    beta = omega = quotient_or_zero<T>(g_dot_r, W(squared_g));
  }
};

template <class T>
struct IdrState {
  IdrScalars<T>* scalars;
  Count first_row;
  Count stride;
  T* g_basis;
  T* u_basis;
  T* r;
  T* g;
  T* u;
  std::array<T, kShadows> c{};
  T beta{};
  T omega{};
  int k = 0;

  STRAKE_HD bool prepare() {
    c = scalars->c;
    beta = scalars->beta;
    omega = scalars->omega;
    k = scalars->k;
    return true;
  }
  [[nodiscard]] STRAKE_HD T combination(const T* basis, Count i) const {
    T sum{};
    for (int j = 0; j < kShadows; ++j) {
      if (!is_zero(c[j])) sum += c[j] * basis[j * stride + i];
    }
    return sum;
  }
  template <std::size_t N>
  STRAKE_HD void add_shadow_dots(Count i, T value, std::array<double, N>& sums) const {
    const ShadowRow shadow(first_row + i);
    for (int j = 0; j < kShadows; ++j) add_to(sums, j * kParts<T>, shadow[j] * widen(value));
  }
  static STRAKE_HD auto read_shadow_dots(const double* sums) {
    typename IdrScalars<T>::Row row;
    for (int j = 0; j < kShadows; ++j) row[j] = read_sum<T>(sums + j * kParts<T>);
    return row;
  }
};

/// Applies the pending update of x; v = r − G·c.
template <class T>
struct IdrOperand {
  IdrState<T> s;
  LaggingIterate<T> x;
  T* v;

  STRAKE_HD bool prepare() {
    x.prepare();
    return s.prepare();
  }
  STRAKE_HD void operator()(Count i) const {
    x.advance(i, x.x[i], s.beta * s.u[i]);
    v[i] = s.r[i] - s.combination(s.g_basis, i);
  }
};

/// u = omega·z + U·c, or u = z in the last step of a cycle.
template <class T>
struct IdrDirection {
  IdrState<T> s;
  const T* z;

  STRAKE_HD bool prepare() { return s.prepare(); }
  STRAKE_HD void operator()(Count i) const {
    s.u[i] = s.k == kShadows ? z[i] : s.omega * z[i] + s.combination(s.u_basis, i);
  }
};

/// Computes Pᴴg, gᴴr and gᴴg, and from them the coefficients of this step.
template <class T>
struct IdrProject {
  static constexpr int kGDotR = kShadows * kParts<T>;
  static constexpr int kSums = kGDotR + kParts<T> + 1;
  IdrState<T> s;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    s.add_shadow_dots(i, s.g[i], sums);
    add_to(sums, kGDotR, inner(s.g[i], s.r[i]));
    sums[kSums - 1] += squared_magnitude(s.g[i]);
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    s.scalars->k == kShadows ? s.scalars->end_cycle(read_sum<T>(&sums[kGDotR]), sums[kSums - 1])
                             : s.scalars->biorthogonalise(s.read_shadow_dots(sums.data()));
  }
};

/// Makes g orthogonal to the first k shadow vectors, stores g and u, and updates r. With a null
/// `control`, as at the start of a run, it only computes Pᴴr and ‖r‖.
template <class T>
struct IdrResidual {
  static constexpr int kSums = kShadows * kParts<T> + 1;
  IdrState<T> s;
  Control* control;

  STRAKE_HD bool prepare() { return s.prepare(); }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    if (control != nullptr) {
      const T g = s.g[i] - s.combination(s.g_basis, i);
      if (s.k < kShadows) {
        s.g_basis[s.k * s.stride + i] = g;
        s.u_basis[s.k * s.stride + i] = s.u[i] -= s.combination(s.u_basis, i);
      }
      s.r[i] -= s.beta * g;
    }
    s.add_shadow_dots(i, s.r[i], sums);
    sums[kSums - 1] += squared_magnitude(s.r[i]);
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    IdrScalars<T>& state = *s.scalars;
    state.f = s.read_shadow_dots(sums.data());
    state.squared_residual = sums[kSums - 1];
    state.k = control != nullptr ? (s.k + 1) % (kShadows + 1) : kShadows;
    state.solve(state.f, state.k, kShadows);
    if (control != nullptr)
      control->end_step(std::sqrt(sums[kSums - 1]),
                        is_zero(s.beta) ? Halt::breakdown : Halt::running);
  }
};

template <class T>
struct IdrConclude {
  IdrState<T> s;
  LaggingIterate<T> x;

  STRAKE_HD bool prepare() {
    x.prepare();
    return s.prepare();
  }
  STRAKE_HD void operator()(Count i) const { x.conclude(i, s.beta * s.u[i]); }
};

}  // namespace strake::detail
