// Kernels of the multigrid cycle. Every level is scaled so that l1-Jacobi needs no diagonal.
#pragma once

#include "kernels/amg/balancing.hpp"
#include "kernels/amg/finest.hpp"

namespace strake::detail {

/// What a level's residual is multiplied by on the way in, or its correction on the way out.
template <class W>
struct LevelScaling {
  const double* scales;
  const W* balance;  ///< Null for ones.
  bool is_inverse;   ///< A zero stays zero.

  STRAKE_HD W operator[](Count i) const {
    if (scales == nullptr) return W(1);
    const double scale = scales[i];
    if (is_inverse) return W(scale > 0 ? 1 / scale : 0);
    return scale * factor_at(balance, i);
  }
};

/// Scales a matrix and rounds it for the cycle. Blocks are stored by column.
template <class S>
struct StoreForCycle {
  NodeLayout matrix;
  const Wide<S>* values;
  LevelScaling<Wide<S>> rows;
  LevelScaling<Wide<S>> columns;
  S* stored;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const Wide<S> first = conjugate(rows[node * matrix.height]);
    matrix.each_value(node, group, [&](NodeValue at) {
      const Wide<S> left = at.r == 0 ? first : conjugate(rows[node * matrix.height + at.r]);
      stored[(at.entry * matrix.width + at.c) * matrix.height + at.r] = static_cast<S>(
          left * values[at.place] * columns[matrix.columns[at.entry] * matrix.width + at.c]);
    });
  }
};

/// Counts the factors that are not zero, and sums their exponents.
template <class W>
struct SumExponents {
  static constexpr int kSums = 2;
  LevelScaling<W> factors;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const double size = magnitude(factors[i]);
    sums[0] += size > 0 ? 1 : 0;
    sums[1] += size > 0 ? std::ilogb(size) : 0;
  }
};

/// Rounds `gain` times each factor, and counts those that leave the cycle too little range.
template <class S>
struct StoreFactors {
  static constexpr int kSums = 1;
  static constexpr double kRange = 0x1p30;
  LevelScaling<Wide<S>> factors;
  double gain;
  S* stored;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    const Wide<S> factor = gain * factors[i];
    const double size = magnitude(factor);
    stored[i] = static_cast<S>(factor);
    sums[0] += size > kRange || (size > 0 && size < 1 / kRange) ? 1 : 0;
  }
};

/// b = diag(factors)ᴴ·r. The residual is in the cycle's precision or, if that is null, in double.
template <class S>
struct EnterCycle {
  const S* r;
  const Wide<S>* wide_r;
  const S* factors;
  S* b;

  struct Loaded {
    Wide<S> r;
    S factor;
  };
  [[nodiscard]] STRAKE_HD Loaded load(Count i) const {
    return {r != nullptr ? widen(r[i]) : wide_r[i], factors[i]};
  }
  STRAKE_HD void operator()(Count i, Loaded in) const {
    b[i] = static_cast<S>(conjugate(widen(in.factor)) * in.r);
  }
};

/// y = old + feed·b + gain·(M·x): a smoothing step, a residual, or a transfer.
template <class S>
struct Combine {
  using Scalar = S;
  using Sum = S;
  static constexpr int kSums = 0;
  const S* x;
  Real<S> gain;
  const S* b;  ///< May be null, as may `old`.
  Real<S> feed;
  const S* old;
  S* y;

  static STRAKE_HD Sum term(S a, S operand) { return a * operand; }
  [[nodiscard]] STRAKE_HD S load(Index row) const {
    return (old != nullptr ? old[row] : S{}) + feed * (b != nullptr ? b[row] : S{});
  }
  STRAKE_HD void operator()(Index row, Sum sum, Sums<0>& /*none*/) const {
    y[row] = load(row) + gain * sum;
  }
};

/// The cycle's last step, which also undoes the scaling: z = outer_gain·diag(factors)·y.
template <class S>
struct LeaveCycle : Combine<S> {
  Padding padding;
  const S* factors;
  double outer_gain;
  S* z;  ///< As the residual of EnterCycle.
  Wide<S>* wide_z;

  STRAKE_HD void operator()(Index row, S sum, Sums<0>& /*none*/) const {
    if (!padding.is_real(row)) return;
    const Wide<S> value = outer_gain * widen(factors[row] * (this->load(row) + this->gain * sum));
    if (z != nullptr) {
      z[row - padding.before] = static_cast<S>(value);
    } else {
      wide_z[row - padding.before] = value;
    }
  }
};

}  // namespace strake::detail
