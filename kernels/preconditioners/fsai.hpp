// Kernels for the factorised sparse approximate inverse (FSAI) of a Hermitian definite A. It is M⁻¹
// = GᴴG, where G is lower triangular with a given pattern and satisfies
//
//     (G·A)ᵢⱼ = 0 for each j ≠ i in the pattern of row i    |(G·A·Gᴴ)ᵢᵢ| = 1
//
// Each row is thus an independent dense problem with A[J, J], where J is the row's pattern. The
// pattern is that of A's lower triangle.
//
// After Kolotilina and Yeremin, SIAM J. Matrix Anal. Appl. 14 (1993), as described in hypre's
// manual.
#pragma once

#include "kernels/atomic.hpp"
#include "kernels/preconditioners/pivots.hpp"

namespace strake::detail {

/// The cost of a row grows with the cube of its length, so a longer row keeps only its largest
/// entries. hypre's manual advises a similar limit, of about 30.
constexpr Index kLongestFsaiRow = 32;

/// Finds the length of each row of G. Row i of G belongs to row first_row + i of A.
struct CountFsaiRowLengths {
  CsrPattern a;
  Index first_row;
  Index* lengths;
  Index* longest;

  STRAKE_HD void operator()(Count i) const {
    const Index begin = a.offsets[first_row + i];
    const Index end = first_at_least(a.columns, begin, a.offsets[first_row + i + 1], first_row + i);
    lengths[i] = std::min(end - begin + 1, Index{kLongestFsaiRow});
    atomic_max(longest, lengths[i]);
  }
};

/// Chooses each row's pattern: the largest entries of A left of the diagonal, and the diagonal.
template <class T>
struct ChooseFsaiColumns {
  CsrView<T> a;
  Index first_row;
  const Index* offsets;
  Index* columns;

  /// Of two equal entries, the one nearer the diagonal ranks higher.
  [[nodiscard]] STRAKE_HD bool ranks_below(Index one, Index other) const {
    const double size = magnitude(a.values[one]);
    const double other_size = magnitude(a.values[other]);
    return size < other_size || (size == other_size && one < other);
  }

  STRAKE_HD void operator()(Count i) const {
    const auto row = static_cast<Index>(first_row + i);
    const Index begin = a.offsets[row];
    const Index end = first_at_least(a.columns, begin, a.offsets[row + 1], row);
    const Index wanted = offsets[i + 1] - offsets[i] - 1;
    Index weakest = -1;
    for (Index rank = 0; end - begin > wanted && rank < wanted; ++rank) {
      Index best = -1;
      for (Index e = begin; e < end; ++e) {
        if ((weakest < 0 || ranks_below(e, weakest)) && (best < 0 || ranks_below(best, e)))
          best = e;
      }
      weakest = best;
    }
    Index* own = columns + offsets[i];
    for (Index e = begin, kept = 0; e < end && kept < wanted; ++e) {
      if (weakest < 0 || !ranks_below(e, weakest)) own[kept++] = a.columns[e];
    }
    own[wanted] = row;
  }
};

/// For each row of a batch, factorises A[J, J] = L·D·Lᴴ. The row of G is the last row of L⁻¹,
/// divided by the square root of the last pivot's magnitude.
template <class T>
struct SolveFsaiRows {
  CsrView<T> a;
  PivotRule rule;
  CsrPattern g;
  Index first;  ///< The first row of the batch.
  Index batch;
  T* scratch;  ///< The batch's triangles, interleaved.
  T* values;
  Index* first_failure;

  struct PackedTriangle {
    T* values;
    Count stride;

    STRAKE_HD T& operator()(Index i, Index j) const {
      return values[(i * (i + 1) / 2 + j) * stride];
    }
  };

  STRAKE_HD void operator()(Count i) const {
    const Index begin = g.offsets[first + i];
    const Index last = g.offsets[first + i + 1] - begin - 1;
    const PackedTriangle factors{scratch + i, batch};
    for (Index r = 0; r <= last; ++r) {
      if (factor_row(factors, g.columns + begin, r)) continue;
      atomic_min(first_failure, g.columns[begin + r]);
      return;
    }
    T* row = values + begin;
    row[last] = from_parts<T>(1 / std::sqrt(magnitude(factors(last, last))), 0);
    for (Index c = last - 1; c >= 0; --c) {
      T sum{};
      for (Index r = c + 1; r <= last; ++r) sum -= row[r] * factors(r, c);
      row[c] = sum;
    }
  }

  STRAKE_HD bool factor_row(const PackedTriangle& factors, const Index* columns, Index r) const {
    for (Index c = 0; c < r; ++c) {  // This loop leaves row r of L·D.
      const Index found = a.pattern().find(columns[r], columns[c]);
      T sum = found >= 0 ? a.values[found] : T{};
      for (Index k = 0; k < c; ++k) sum -= factors(r, k) * conjugate(factors(c, k));
      factors(r, c) = sum;
    }
    const T original = rule.diagonal(a, columns[r]);
    T pivot = original;
    for (Index c = 0; c < r; ++c) {
      const T entry = factors(r, c) / real_part(factors(c, c));
      pivot -= factors(r, c) * conjugate(entry);
      factors(r, c) = entry;
    }
    factors(r, r) = rule.real_if_hermitian(pivot);
    return rule.accepts(factors(r, r), original);
  }
};

}  // namespace strake::detail
