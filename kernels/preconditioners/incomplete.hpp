// The values of an incomplete LU factorisation. L, without its unit diagonal, and U share a matrix.
#pragma once

#include "kernels/atomic.hpp"
#include "kernels/handover.hpp"
#include "kernels/preconditioners/pivots.hpp"

namespace strake::detail {

/// Copies A into the factors' pattern. Where pivots have a sign, A is taken to be Hermitian, and
/// only its lower triangle is read.
template <class T>
struct LoadFactors {
  CsrView<T> a;
  const Index* order;  ///< The row of A that each row stands for; null if they are the same.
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
    const bool is_image = rule.sign != 0 && j > i;
    const Index found = is_image ? a.pattern().find(j, i) : a.pattern().find(i, j);
    const T value = found >= 0 ? a.values[found] : T{};
    values[entry] = is_image ? conjugate(value) : value;
  }
};

/// For for_each_warp_in_order. Eliminates a row by each of the rows before it, as they are
/// finished.
template <class T>
struct FactorRows {
  CsrPattern pattern;
  const Index* order;
  PivotRule rule;
  T* values;
  Index* pivots;  ///< Pending until a row is finished, and then its diagonal entry.
  Index* first_failure;

  struct Run {
    Index begin;
    Index end;
  };

  template <class Warp>
  STRAKE_HD void operator()(Index position, const Warp& warp) const {
    const Index row = order[position];
    const Run own{pattern.offsets[row], pattern.offsets[row + 1]};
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
      values[diagonal] = rule.settled(values[diagonal]);
      if (overflows != 0 || !rule.accepts(values[diagonal], original))
        atomic_min(first_failure, row);
      fence();
      publish(pivots + row, diagonal);
    });
  }

  /// The lanes share the shorter of the two rows, and search in the other, so that one long row
  /// does not cost its length for each of the rest.
  template <class Warp>
  STRAKE_HD void eliminate(Index entry, Index end, const Warp& warp) const {
    warp.sync();
    const Index k = pattern.columns[entry];
    const Index pivot = peek(pivots + k);
    const T factor = values[entry] / values[pivot];
    const Run from{pivot + 1, pattern.offsets[k + 1]};
    const Run to{entry + 1, end};
    const bool walks_from = from.end - from.begin < to.end - to.begin;
    const Run walked = walks_from ? from : to;
    const Run searched = walks_from ? to : from;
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
