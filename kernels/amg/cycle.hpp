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

/// Scales a matrix and rounds it for the cycle. Blocks are stored by column. A non-zero `Size` is
/// their height and width.
template <class S, int Size>
struct StoreForCycle {
  static constexpr int kRowsAtOnce = std::max(Size, 1);
  NodeLayout matrix;
  const Wide<S>* values;
  LevelScaling<Wide<S>> rows;
  LevelScaling<Wide<S>> columns;
  S* stored;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const int height = Size > 0 ? Size : matrix.height;
    const int width = Size > 0 ? Size : matrix.width;
    const Index begin = matrix.offsets[node];
    const Index line = matrix.length(node) * width;
    for (int top = 0; top < height; top += kRowsAtOnce) {
      const Wide<S>* lines = values + (begin * height * width + top * line);
      std::array<Wide<S>, kRowsAtOnce> left;
      for (int r = 0; r < kRowsAtOnce; ++r) left[r] = conjugate(rows[node * height + top + r]);
      for (Index k = group.lane(); k < line; k += group.lanes()) {
        std::array<Wide<S>, kRowsAtOnce> column;
        for (int r = 0; r < kRowsAtOnce; ++r) column[r] = left[r] * lines[r * line + k];
        const Wide<S> right = columns[matrix.scalar_column(begin, k, width)];
        for (int r = 0; r < kRowsAtOnce; ++r)
          stored[(begin * width + k) * height + top + r] = static_cast<S>(column[r] * right);
      }
    }
  }
};

template <class S>
using StoreScalars = StoreForCycle<S, 1>;
template <class S>
using StoreSolids = StoreForCycle<S, kSolid>;
template <class S>
using StoreBlocks = StoreForCycle<S, 0>;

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
