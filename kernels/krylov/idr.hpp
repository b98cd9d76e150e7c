// The fused updates of IDR(s); core/krylov/idr.cpp has the recurrence. The step's place in its
// cycle lives on the device, so every step is the same sequence of launches.
#pragma once

#include "kernels/krylov/control.hpp"
#include "kernels/krylov/shadow.hpp"

namespace strake::detail {

constexpr int kShadows = ShadowRow::kVectors;

/// Starts as zeros. One thread works on it.
template <class T>
struct IdrScalars {
  using W = Wide<T>;
  using Row = std::array<W, kShadows>;
  std::array<Row, kShadows> m;  ///< PᴴG, which is lower triangular.
  Row f;                        ///< Pᴴr
  std::array<T, kShadows> mix;  ///< Of G and U, in the kernel that comes next.
  T omega;
  T step;
  double squared_residual;
  int k;  ///< kShadows in the step that ends a cycle.

  /// Solves with the rows and columns [first, end) of M. The rest of `mix` is zero.
  STRAKE_HD void solve(Row rhs, int first, int end) {
    mix = {};
    for (int j = first; j < end; ++j) {
      mix[j] = quotient_or_zero<T>(rhs[j], m[j][j]);
      for (int i = j + 1; i < end; ++i) rhs[i] -= m[i][j] * widen(mix[j]);
    }
  }

  /// `shadows` is Pᴴg.
  STRAKE_HD void extend(const Row& shadows) {
    solve(shadows, 0, k);
    for (int i = k; i < kShadows; ++i) {
      m[i][k] = shadows[i];
      for (int j = 0; j < k; ++j) m[i][k] -= m[i][j] * widen(mix[j]);
    }
    step = quotient_or_zero<T>(f[k], m[k][k]);
  }

  /// The least residual along g, unless g and r are so near a right angle that omega would be
  /// small, which would cost the next cycle its accuracy.
  STRAKE_HD void end_cycle(W overlap, double squared_g) {
    constexpr double kLeastCosine = 0.7;
    const double least = kLeastCosine * std::sqrt(squared_g * squared_residual);
    const double size = magnitude(overlap);
    if (size < least) overlap = size > 0 ? least / size * overlap : W(least);
    mix = {};
    step = omega = quotient_or_zero<T>(overlap, W(squared_g));
  }
};

template <class T>
struct IdrState {
  IdrScalars<T>* scalars;
  Count first_row;
  Count stride;
  T* kept_g;
  T* kept_u;
  T* r;
  T* g;
  T* u;
  std::array<T, kShadows> mix{};
  T step{};
  T omega{};
  int k = 0;

  STRAKE_HD bool prepare() {
    mix = scalars->mix;
    step = scalars->step;
    omega = scalars->omega;
    k = scalars->k;
    return true;
  }
  [[nodiscard]] STRAKE_HD T mixed(const T* kept, Count i) const {
    T sum{};
    for (int j = 0; j < kShadows; ++j) {
      if (!is_zero(mix[j])) sum += mix[j] * kept[j * stride + i];
    }
    return sum;
  }
  template <std::size_t N>
  STRAKE_HD void add_shadows(Count i, T value, std::array<double, N>& sums) const {
    const ShadowRow shadow(first_row + i);
    for (int j = 0; j < kShadows; ++j) add_to(sums, j * kParts<T>, shadow[j] * widen(value));
  }
  static STRAKE_HD auto read_shadows(const double* sums) {
    typename IdrScalars<T>::Row row;
    for (int j = 0; j < kShadows; ++j) row[j] = read_sum<T>(sums + j * kParts<T>);
    return row;
  }
};

/// The pending update of x; v = r − G·mix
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
    x.advance(i, x.x[i], s.step * s.u[i]);
    v[i] = s.r[i] - s.mixed(s.kept_g, i);
  }
};

/// u = omega·z + U·mix, or z at the end of a cycle.
template <class T>
struct IdrDirection {
  IdrState<T> s;
  const T* z;

  STRAKE_HD bool prepare() { return s.prepare(); }
  STRAKE_HD void operator()(Count i) const {
    s.u[i] = s.k == kShadows ? z[i] : s.omega * z[i] + s.mixed(s.kept_u, i);
  }
};

template <class T>
struct IdrProject {
  static constexpr int kOverlap = kShadows * kParts<T>;
  static constexpr int kSums = kOverlap + kParts<T> + 1;
  IdrState<T> s;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    s.add_shadows(i, s.g[i], sums);
    add_to(sums, kOverlap, inner(s.g[i], s.r[i]));
    sums[kSums - 1] += squared_magnitude(s.g[i]);
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    s.scalars->k == kShadows ? s.scalars->end_cycle(read_sum<T>(&sums[kOverlap]), sums[kSums - 1])
                             : s.scalars->extend(s.read_shadows(sums.data()));
  }
};

/// Makes g orthogonal to the first k shadows, keeps it and u, and takes the step. With no `control`
/// it only measures r.
template <class T>
struct IdrResidual {
  static constexpr int kSums = kShadows * kParts<T> + 1;
  IdrState<T> s;
  Control* control;

  STRAKE_HD bool prepare() { return s.prepare(); }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    if (control != nullptr) {
      const T g = s.g[i] - s.mixed(s.kept_g, i);
      if (s.k < kShadows) {
        s.kept_g[s.k * s.stride + i] = g;
        s.kept_u[s.k * s.stride + i] = s.u[i] -= s.mixed(s.kept_u, i);
      }
      s.r[i] -= s.step * g;
    }
    s.add_shadows(i, s.r[i], sums);
    sums[kSums - 1] += squared_magnitude(s.r[i]);
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    IdrScalars<T>& state = *s.scalars;
    state.f = s.read_shadows(sums.data());
    state.squared_residual = sums[kSums - 1];
    state.k = control != nullptr ? (s.k + 1) % (kShadows + 1) : kShadows;
    state.solve(state.f, state.k, kShadows);
    if (control != nullptr)
      control->end_step(std::sqrt(sums[kSums - 1]),
                        is_zero(s.step) ? Halt::breakdown : Halt::running);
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
  STRAKE_HD void operator()(Count i) const { x.conclude(i, s.step * s.u[i]); }
};

}  // namespace strake::detail
