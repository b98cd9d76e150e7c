// Kernels that store the matrices of the multigrid cycle, and that run its steps.
#pragma once

#include "kernels/amg/scaling.hpp"
#include "kernels/sparse/node_rows.hpp"

namespace strake::detail {

/// A diagonal matrix: scales·factors, or 1 / scales. Null scales stand for the identity.
template <class W>
struct LevelScaling {
  const double* scales;
  const W* factors;  ///< Null stands for ones.
  bool is_inverse;   ///< The inverse of a zero scale is zero.

  STRAKE_HD W operator[](Count i) const {
    if (scales == nullptr) return W(1);
    const double scale = scales[i];
    if (is_inverse) return W(scale > 0 ? 1 / scale : 0);
    return scale * factor_at(factors, i);
  }
  /// The same diagonal without its first elements.
  [[nodiscard]] LevelScaling from(Count first) const {
    return {scales != nullptr ? scales + first : nullptr,
            factors != nullptr ? factors + first : nullptr, is_inverse};
  }
};

/// diag(rows)ᴴ·A·diag(columns), rounded to S, in the order of scalar CSR.
template <class S>
struct ScaleAndRound {
  NodeLayout matrix;
  const Wide<S>* values;
  LevelScaling<Wide<S>> rows;
  LevelScaling<Wide<S>> columns;
  bool fills_null_diagonal;  ///< A row with a zero scale gets a 1 on its diagonal.
  S* scaled;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    matrix.each_value(node, group, [&](NodeValue at) {
      const Index row = node * matrix.height + at.r;
      const Index column = matrix.columns[at.entry] * matrix.width + at.c;
      const Wide<S> left = conjugate(rows[row]);
      const bool is_filled = fills_null_diagonal && row == column && is_zero(left);
      scaled[at.place] =
          is_filled ? S(1) : static_cast<S>(left * values[at.place] * columns[column]);
    });
  }
};

/// The same with each block stored by column, as the block product wants it. A `Size` other than 0
/// is the height and width of the blocks, and unrolls the loops.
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
using StoreSolids = StoreForCycle<S, kElasticityBlockSize>;
template <class S>
using StoreBlocks = StoreForCycle<S, 0>;

/// The same for scalars. It runs over the entries, so that a dense row does not hold it up.
template <class S>
struct StoreScalars {
  const Index* column_indices;
  const Wide<S>* values;
  LevelScaling<Wide<S>> rows;
  LevelScaling<Wide<S>> columns;
  S* stored;

  struct Entry {
    Wide<S> value;
    Index column;
  };

  [[nodiscard]] STRAKE_HD Entry load(Index entry) const {
    return {values[entry], column_indices[entry]};
  }
  STRAKE_HD void operator()(Index row, Index entry, Entry loaded) const {
    stored[entry] = static_cast<S>(conjugate(rows[row]) * loaded.value * columns[loaded.column]);
  }
};

/// Counts the nonzero factors, and sums their binary exponents.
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

/// Stores `gain` times each factor, and counts the results that are too far from 1.
template <class S>
struct StoreFactors {
  static constexpr int kSums = 1;
  /// Two such factors take 2^±60 of the 2^±126 of single precision, and leave the rest to vectors.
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

/// b = diag(factors)ᴴ·r. If `r` is null, the residual is `wide_r`.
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

/// y = old + b_weight·b + product_weight·(M·x): a smoothing step, a residual, or a transfer.
template <class S>
struct Combine {
  using Scalar = S;
  using Sum = S;
  static constexpr int kSums = 0;
  static constexpr bool kNamesInputs = true;
  const S* x;
  Real<S> product_weight;
  const S* b;  ///< Null stands for zero, here and in `old`.
  Real<S> b_weight;
  const S* old;
  S* y;

  static STRAKE_HD Sum term(S a, S operand) { return a * operand; }
  template <class Visit>
  STRAKE_HD void each_input(Visit visit) const {
    visit(b);
    visit(old);
  }
  [[nodiscard]] STRAKE_HD S load(Index row) const {
    return (old != nullptr ? old[row] : S{}) + b_weight * (b != nullptr ? b[row] : S{});
  }
  STRAKE_HD void operator()(Index row, Sum sum, Sums<0>& /*none*/) const {
    y[row] = load(row) + product_weight * sum;
  }
  /// The kernel that adds the halo block's part afterwards.
  [[nodiscard]] Combine on_ghosts(const S* ghosts) const {
    return {ghosts, product_weight, nullptr, 0, y, y};
  }
};

/// Where the cycle's result goes: z = gain·diag(factors)·y, without the rows of padding.
template <class S>
struct CycleOutput {
  Padding padding;
  const S* factors;
  double gain;
  S* z;  ///< If it is null, the result goes to `wide_z`.
  Wide<S>* wide_z;
};

/// The cycle's last step: a Combine whose result goes to the output, or is added to it.
template <class S, bool Adds>
struct WriteOutput : Combine<S> {
  CycleOutput<S> out;

  template <class Visit>
  STRAKE_HD void each_input(Visit visit) const {
    Combine<S>::each_input(visit);
    visit(out.factors);
  }
  STRAKE_HD void operator()(Index row, S sum, Sums<0>& /*none*/) const {
    if (!out.padding.is_real(row)) return;
    const Index i = row - out.padding.before;
    Wide<S> value =
        out.gain * widen(out.factors[row] * (this->load(row) + this->product_weight * sum));
    if constexpr (Adds) value += out.z != nullptr ? widen(out.z[i]) : out.wide_z[i];
    if (out.z != nullptr) {
      out.z[i] = static_cast<S>(value);
    } else {
      out.wide_z[i] = value;
    }
  }
  [[nodiscard]] WriteOutput<S, true> on_ghosts(const S* ghosts) const {
    return {{ghosts, this->product_weight, nullptr, 0, nullptr, nullptr}, out};
  }
};

template <class S>
using LeaveCycle = WriteOutput<S, false>;
template <class S>
using AddToOutput = WriteOutput<S, true>;

/// Runs a row kernel for the identity matrix.
template <class K>
struct WithIdentity {
  K kernel;

  STRAKE_HD void operator()(Count row) const {
    Sums<0> none{};
    kernel(static_cast<Index>(row), kernel.x[row], none);
  }
};

}  // namespace strake::detail
