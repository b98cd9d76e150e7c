// Kernels that measure how good a solution is. docs/accuracy.md defines the measures.
#pragma once

#include "kernels/maxima.hpp"
#include "kernels/sparse/fixed_unknowns.hpp"
#include "kernels/vector/reductions.hpp"

namespace strake::detail {

/// The largest magnitudes in a vector of unknowns. Those with a zero diagonal, such as pressures
/// and multipliers, are a field of their own. Times sqrt|diagonal|, unknowns in different units
/// become comparable.
template <class T>
struct FindFieldMaxima {
  enum Maximum { kPrimal, kMultipliers, kScaled };
  static constexpr int kMaxima = 3;
  const T* diagonal;  ///< Null if the matrix has none to go by.
  const T* x;

  STRAKE_HD void operator()(Count i, Maxima<kMaxima>& most) const {
    const double value = magnitude(x[i]);
    const double size = diagonal != nullptr ? magnitude(diagonal[i]) : 1;
    raise_to(most[kPrimal], size > 0 ? value : 0);
    raise_to(most[kMultipliers], size > 0 ? 0 : value);
    raise_to(most[kScaled], std::sqrt(size) * value);
  }
};

/// Finds the componentwise backward error of Oettli and Prager, max |r| / (|A||x| + |b|), and two
/// bounds on the error e = A⁻¹r.
///
/// Both bounds come from diagonal dominance. If v > 0 and each row has the margin
/// uᵢ = |aᵢᵢ|vᵢ − Σⱼ≠ᵢ |aᵢⱼ|vⱼ > 0, then |e| ≤ max(|r| / u)·v. With v = |x| that bounds each
/// unknown's relative error, and applies to diffusion with a source of one sign. With v = 1 it
/// bounds the absolute error, and applies to mass matrices and short time steps.
///
/// It also finds the largest error that a row shows in its own unknown: its residual beyond
/// rounding, over the diagonal and the largest unknown. That fades out where the diagonal is too
/// small to matter. No scaling can hide a row from it.
template <class T>
struct BoundError {
  enum Maximum { kBackward, kRelativeBound, kAbsoluteBound, kDiagonal, kLocalError };
  static constexpr int kMaxima = 5;
  const Wide<T>* r;
  const Wide<T>* b;
  const Wide<T>* products;  ///< |A||x|
  const Wide<T>* sizes;     ///< |A|·1
  const T* diagonal;        ///< Null if there is none, and so no bound.
  const T* x;
  double largest;  ///< Of x.

  /// The margin is reduced by what rounding may have added to it.
  static STRAKE_HD double over_margin(double residual, double own, double whole) {
    const double margin = 2 * own - (1 + 16 * kEpsilon<T>)*whole;
    if (whole == 0 && residual == 0) return 0;
    return margin > 0 ? residual / margin : kInfinity;
  }

  STRAKE_HD void operator()(Count i, Maxima<kMaxima>& most) const {
    const double residual = magnitude(r[i]);
    const double product = real_part(products[i]);
    const double backward = residual > 0 ? residual / (product + magnitude(b[i])) : 0;
    raise_to(most[kBackward], backward);
    if (diagonal == nullptr) return;
    const double own = magnitude(diagonal[i]);
    raise_to(most[kRelativeBound], over_margin(residual, own * magnitude(x[i]), product));
    raise_to(most[kAbsoluteBound], over_margin(residual, own, real_part(sizes[i])));
    raise_to(most[kDiagonal], own);
    const double excess = residual - 4 * kEpsilon<T> * product;
    const double reach = own * largest;
    if (excess > 0 && reach > 0)
      raise_to(most[kLocalError],
               reach >= product ? excess / reach : excess / product * (reach / product));
  }
};

/// The totals of several 2-norms side by side, each as ScaledSquares has them.
struct SeveralNorms {
  template <int Place, std::size_t N>
  static STRAKE_HD void add(double value, std::array<double, N>& sums) {
    Sums<ScaledSquares::kSums> own{};
    ScaledSquares::add(value, own);
    for (int s = 0; s < ScaledSquares::kSums; ++s) sums[Place * ScaledSquares::kSums + s] += own[s];
  }
  template <std::size_t N>
  static double norm(const std::array<double, N>& sums, std::size_t place) {
    const std::size_t first = place * ScaledSquares::kSums;
    return ScaledSquares::norm({sums[first], sums[first + 1], sums[first + 2]});
  }
};

/// Three norms of a vector: as it is, divided by the rows' sizes, and as the iteration sees it,
/// which is weighted and without the fixed rows.
template <class W>
struct SumRowNorms {
  enum Norm { kPlain, kScaled, kWeighted };
  static constexpr int kSums = 3 * ScaledSquares::kSums;
  const W* v;
  const W* sizes;
  const double* weights;  ///< Null for ones.
  const Mark* fixed;      ///< Null for none.

  STRAKE_HD void add(Count i, bool is_seen, Sums<kSums>& sums) const {
    const double value = magnitude(v[i]);
    const double size = real_part(sizes[i]);
    SeveralNorms::add<kPlain>(value, sums);
    SeveralNorms::add<kScaled>(size > 0 ? value / size : 0, sums);
    if (is_seen)
      SeveralNorms::add<kWeighted>(weights != nullptr ? weights[i] * value : value, sums);
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    add(i, fixed == nullptr || fixed[i] == 0, sums);
  }
};

/// The same for a residual. Where a fixed unknown is right to its last digits, its residual is only
/// rounding, and under a penalty it would drown the other rows'. So it is then set to zero.
template <class T>
struct SumResidualNorms {
  static constexpr int kSums = SumRowNorms<Wide<T>>::kSums;
  SumRowNorms<Wide<T>> norms;
  const T* diagonal;
  const T* x;
  Wide<T>* r;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const bool is_settled =
        norms.fixed != nullptr && norms.fixed[i] != 0 &&
        (is_zero(diagonal[i]) ||
         magnitude(r[i]) <= 32 * kEpsilon<T> * magnitude(diagonal[i]) * magnitude(x[i]));
    norms.add(i, !is_settled, sums);
    if (is_settled) r[i] = Wide<T>{};
  }
};

}  // namespace strake::detail
