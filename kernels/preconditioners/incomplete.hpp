// The numeric phase of ILU(k) and IC(k): Gaussian elimination by rows (the IKJ form), which
// discards every update outside a given pattern S. Row i is computed as
//
//     for each k < i with (i, k) in S, ascending:
//         aᵢₖ /= aₖₖ    aᵢⱼ −= aᵢₖ·aₖⱼ for each j > k with (i, j) and (k, j) in S
//
// so that (L·U)ᵢⱼ equals the original aᵢⱼ on S. U and L, without its unit diagonal, share one
// matrix. For a Hermitian A and a symmetric S, U = D·Lᴴ, which is incomplete Cholesky.
//
// See Chan and van der Vorst, "Approximate and incomplete factorizations" (1997), as cited in the
// documentation of PETSc's PCILU and PCICC.
#pragma once

#include "kernels/atomic.hpp"
#include "kernels/handover.hpp"
#include "kernels/preconditioners/pivots.hpp"

namespace strake::detail {

/// Copies A into the pattern of the factors. If the pivot rule has a sign, A is taken to be
/// Hermitian, and only its lower triangle is read.
template <class T>
struct LoadFactors {
  CsrView<T> a;
  const Index* order;  ///< The row of A for each row of the factors, or null for no reordering.
  PivotRule rule;
  const Index* columns;
  T* values;

  STRAKE_HD void operator()(Index row, Index entry) const {
    const Index i = order != nullptr ? order[row] : row;
    const Index j = order != nullptr ? order[columns[entry]] : columns[entry];
    if (i == j) {
      values[entry] = rule.diagonal(a, i);
      return;
    }
    const bool is_mirrored = rule.sign != 0 && j > i;
    const Index found = is_mirrored ? a.pattern().find(j, i) : a.pattern().find(i, j);
    const T value = found >= 0 ? a.values[found] : T{};
    values[entry] = is_mirrored ? conjugate(value) : value;
  }
};

/// A kernel for for_each_warp_in_order. A warp factorises one row, and waits for each earlier row
/// that it needs.
template <class T>
struct FactorRows {
  CsrPattern pattern;
  const Index* order;
  PivotRule rule;
  T* values;
  /// Marked as pending until a row is finished, and then the index of its diagonal entry.
  Index* pivots;
  Index* first_failure;

  struct Range {
    Index begin;
    Index end;
  };

  template <class Warp>
  STRAKE_HD void operator()(Index position, const Warp& warp) const {
    const Index row = order[position];
    const Range own{pattern.offsets[row], pattern.offsets[row + 1]};
    const Index diagonal = pattern.find(row, row);
    const T original = values[diagonal];
    for (Index entry = own.begin; entry < diagonal;) {
      const std::uint32_t finished = warp.ballot([&](int lane) {
        return entry + lane < diagonal && !is_pending(peek(pivots + pattern.columns[entry + lane]));
      });
      const Index ready = entry + count_bits(finished & ~(finished + 1));
      ready > entry ? fence() : pause_for(kShortPause);
      for (; entry < ready; ++entry) eliminate(entry, own.end, warp);
    }
    warp.sync();
    const std::uint32_t overflows = warp.ballot([&](int lane) {
      bool any = false;
      for (Index e = own.begin + lane; e < own.end; e += kWarpSize)
        any = any || !is_finite(values[e]);
      return any;
    });
    warp.sync();
    warp.once([&] {
      values[diagonal] = rule.real_if_hermitian(values[diagonal]);
      if (overflows != 0 || !rule.accepts(values[diagonal], original))
        atomic_min(first_failure, row);
      fence();
      publish(pivots + row, diagonal);
    });
  }

  /// Subtracts a multiple of row k. The lanes traverse the shorter of the two rows and search in
  /// the longer, so a single long row does not make every elimination with it expensive.
  template <class Warp>
  STRAKE_HD void eliminate(Index entry, Index end, const Warp& warp) const {
    warp.sync();
    const Index k = pattern.columns[entry];
    const Index pivot = peek(pivots + k);
    const T factor = values[entry] / values[pivot];
    const Range from{pivot + 1, pattern.offsets[k + 1]};
    const Range to{entry + 1, end};
    const bool walks_from = from.end - from.begin < to.end - to.begin;
    const Range walked = walks_from ? from : to;
    const Range searched = walks_from ? to : from;
    warp.sync();
    warp.once([&] { values[entry] = factor; });
    warp.each([&](int lane) {
      for (Index e = walked.begin + lane; e < walked.end; e += kWarpSize) {
        const Index match =
            first_at_least(pattern.columns, searched.begin, searched.end, pattern.columns[e]);
        if (match < searched.end && pattern.columns[match] == pattern.columns[e])
          values[walks_from ? match : e] -= factor * values[walks_from ? e : match];
      }
    });
  }
};

}  // namespace strake::detail
