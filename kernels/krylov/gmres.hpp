// The kernels of GMRES; core/krylov/gmres.cpp has the recurrence. The size of the basis lives on
// the device, so every step is the same sequence of launches.
#pragma once

#include "kernels/krylov/control.hpp"

namespace strake::detail {

struct GmresScalars {
  int size;          ///< The number of finished columns of H.
  bool second_pass;  ///< The new vector is orthogonalised twice.
  double norm;       ///< ‖w‖, the norm of the new vector.
  double loss;       ///< An estimate of the basis's loss of orthogonality.
};

/// The least-squares problem min ‖‖r‖·e₁ − H·y‖, in the form R·y = rhs to which Givens rotations
/// reduce it. One thread works on it.
template <class T>
struct Hessenberg {
  using W = Wide<T>;
  GmresScalars* scalars;
  int capacity;
  W* triangle;  ///< R, by columns that are `capacity` apart.
  W* cosines;
  W* sines;
  W* rhs;  ///< The rotated ‖r‖·e₁. Back substitution overwrites it with y.

  [[nodiscard]] STRAKE_HD W* column(int j) const { return triangle + Count{j} * capacity; }

  /// Rotates the newest column of H, whose subdiagonal entry is `norm`, into R, and ends the step.
  /// The last entry of `rhs` then gives the norm of the residual.
  STRAKE_HD void append_column(double norm, Control& control) const {
    const int j = scalars->size;
    W* h = column(j);
    W carried = h[0];
    double squares = norm * norm;
    for (int k = 0; k < j; ++k) {
      const W below = h[k + 1];
      const W rotated = conjugate(cosines[k]) * carried + sines[k] * below;
      carried = cosines[k] * below - sines[k] * carried;
      h[k] = rotated;
      squares += squared_magnitude(rotated);
    }
    const double pivot = std::sqrt(squared_magnitude(carried) + norm * norm);
    const double rounding_level = kEpsilon<T> * std::sqrt(squares + squared_magnitude(carried));
    // To working precision the column depends on the earlier ones, so it is left out.
    if (!(pivot > rounding_level)) return control.end_step(magnitude(rhs[j]), Halt::breakdown);

    h[j] = W(pivot);
    cosines[j] = carried / pivot;
    sines[j] = W(norm / pivot);
    rhs[j + 1] = -sines[j] * rhs[j];
    rhs[j] = conjugate(cosines[j]) * rhs[j];
    scalars->size = j + 1;
    scalars->norm = norm;
    const bool full = j + 1 == capacity || norm <= rounding_level;
    control.end_step(magnitude(rhs[j + 1]), full ? Halt::basis_full : Halt::running);
  }
};

/// The vectors of a Krylov basis, stored `stride` apart.
template <class T>
struct Basis {
  T* data;
  Count stride;

  [[nodiscard]] STRAKE_HD T& at(Count i, int vector) const { return data[vector * stride + i]; }
  /// value − (V·weights)ᵢ, over the first `count` vectors.
  [[nodiscard]] STRAKE_HD T subtract(Count i, T value, const Wide<T>* weights, int count) const {
    for (int k = 0; k < count; ++k) value -= static_cast<T>(weights[k]) * at(i, k);
    return value;
  }
};

template <class T>
struct GmresStart {
  static constexpr int kSums = 1;
  Hessenberg<T> hessenberg;
  const T* r;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    sums[0] += squared_magnitude(r[i]);
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    const double norm = std::sqrt(sums[0]);
    *hessenberg.scalars = {.size = 0, .second_pass = false, .norm = norm, .loss = 0};
    hessenberg.rhs[0] = Wide<T>(norm);
  }
};

/// Completes a second pass, if there is one. It then adds w / ‖w‖ to the basis, and to `v`, where
/// the operators expect it.
template <class T>
struct GmresExtend {
  const GmresScalars* scalars;
  Basis<T> basis;
  const Wide<T>* projections;
  const T* w;
  T* v;
  int place = 0;
  int pending = 0;
  double inverse_norm = 0;

  STRAKE_HD bool prepare() {
    place = scalars->size;
    pending = scalars->second_pass ? place : 0;
    inverse_norm = 1 / scalars->norm;
    return true;
  }
  STRAKE_HD void operator()(Count i) const {
    const T value = basis.subtract(i, w[i], projections, pending);
    v[i] = basis.at(i, place) = static_cast<T>(inverse_norm * widen(value));
  }
};

/// Stores zⱼ = M⁻¹vⱼ, for flexible GMRES.
template <class T>
struct GmresStoreZ {
  const GmresScalars* scalars;
  Basis<T> z_basis;
  const T* z;
  int place = 0;

  STRAKE_HD bool prepare() {
    place = scalars->size;
    return true;
  }
  STRAKE_HD void operator()(Count i) const { z_basis.at(i, place) = z[i]; }
};

/// Computes one group of the elements of Vᴴw, which ‖w‖² follows.
template <class T>
struct GmresProject {
  /// A larger group reads w fewer times, but needs more registers for its sums.
  static constexpr int kVectors = 8;
  static constexpr int kSums = kVectors * kParts<T>;
  const GmresScalars* scalars;
  Basis<T> basis;
  const T* w;
  bool is_second_pass;
  int first = 0;
  int count = 0;

  STRAKE_HD bool prepare(int group) {
    first = group * kVectors;
    count = scalars->size + 1 - first;
    return count >= 0 && (!is_second_pass || scalars->second_pass);
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const T value = w[i];
    std::array<T, kVectors> entries{};
    for (int k = 0; k < kVectors; ++k) {
      // The choice is between addresses. A store to entries[count] would move the array from a
      // GPU's registers to its memory.
      const T* entry = k < count ? &basis.at(i, first + k) : &w[i];
      if (k <= count) entries[k] = *entry;
    }
    for (int k = 0; k < kVectors; ++k) add_to(sums, k * kParts<T>, inner(entries[k], value));
  }
};

template <class W>
STRAKE_HD double sum_of_squares(const W* values, int count) {
  double sum = 0;
  for (int k = 0; k < count; ++k) sum += squared_magnitude(values[k]);
  return sum;
}

/// The first pass, w −= V·(Vᴴw). Its sum is this rank's share of the new ‖w‖², which takes the
/// place of the old one after the projections.
template <class T>
struct GmresSubtract {
  static constexpr int kSums = 1;
  Hessenberg<T> hessenberg;
  Basis<T> basis;
  Wide<T>* projections;
  T* w;
  int count = 0;

  STRAKE_HD bool prepare() {
    count = hessenberg.scalars->size + 1;
    return true;
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    w[i] = basis.subtract(i, w[i], projections, count);
    sums[0] += squared_magnitude(w[i]);
  }
  STRAKE_HD void finish(const Sums<kSums>& sums) const {
    GmresScalars& state = *hessenberg.scalars;
    Wide<T>* h = hessenberg.column(count - 1);
    for (int k = 0; k < count; ++k) h[k] = projections[k];
    // Cancellation in one pass amplifies the loss of orthogonality by about ‖Vᴴw‖ / ‖w‖, with the
    // new w. A second pass is made only if the loss would reach √ε, the level of
    // semi-orthogonality. Pythagoras gives the new ‖w‖ with no further sum. His formula is only as
    // exact as the basis is orthogonal, so a margin is taken off.
    constexpr double kMargin = 4;
    const double inherited = state.loss + kEpsilon<T>;
    const double removed = sum_of_squares(h, count);
    const double left = (1 - kMargin * inherited) * real_part(projections[count]) - removed;
    state.second_pass = !(inherited * inherited * removed < kEpsilon<T> * left);
    projections[count] = Wide<T>(sums[0]);
  }
};

/// Appends the column to H, once ‖w‖² and any second projections have been summed over the ranks.
template <class T>
struct GmresAppend {
  Hessenberg<T> hessenberg;
  Control* control;
  const Wide<T>* projections;

  STRAKE_HD void operator()(Count /*only*/) const {
    GmresScalars& state = *hessenberg.scalars;
    const int count = state.size + 1;
    Wide<T>* h = hessenberg.column(count - 1);
    const double removed = sum_of_squares(state.second_pass ? projections : h, count);
    double squared_norm = real_part(projections[count]);
    if (state.second_pass) {
      for (int k = 0; k < count; ++k) h[k] += projections[k];
      // A second pass removes little, so Pythagoras loses no digits unless w was only rounding.
      squared_norm = removed > squared_norm ? 0 : squared_norm - removed;
    }
    const double loss = (state.loss + kEpsilon<T>)*std::sqrt(removed / squared_norm);
    if (loss > state.loss) state.loss = loss;
    hessenberg.append_column(std::sqrt(squared_norm), *control);
  }
};

template <class T>
struct GmresBackSubstitute {
  Hessenberg<T> hessenberg;

  STRAKE_HD void operator()(Count /*only*/) const {
    for (int j = hessenberg.scalars->size - 1; j >= 0; --j) {
      const Wide<T>* h = hessenberg.column(j);
      const Wide<T> y = hessenberg.rhs[j] / real_part(h[j]);
      hessenberg.rhs[j] = y;
      for (int k = 0; k < j; ++k) hessenberg.rhs[k] -= h[k] * y;
    }
  }
};

/// out = basis·y
template <class T>
struct GmresCombine {
  Hessenberg<T> hessenberg;
  Basis<T> basis;
  T* out;
  int count = 0;

  STRAKE_HD bool prepare() {
    count = hessenberg.scalars->size;
    return true;
  }
  STRAKE_HD void operator()(Count i) const {
    Wide<T> sum{};
    for (int k = 0; k < count; ++k) sum += hessenberg.rhs[k] * widen(basis.at(i, k));
    out[i] = static_cast<T>(sum);
  }
};

}  // namespace strake::detail
