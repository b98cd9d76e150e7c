// Kernels for fixed unknowns, such as Dirichlet values imposed by identity rows or by a penalty. An
// unknown is fixed if its own row determines it, because the other entries are zero or negligible
// beside the diagonal. A mark is 1 for such a row, and 0 for the others.
#pragma once

#include <cstdint>

#include "kernels/atomic.hpp"
#include "kernels/maxima.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail {

using Mark = std::uint8_t;

/// Whether Σⱼ≠ᵢ |aᵢⱼ| ≤ 10⁻⁴·|aᵢᵢ|, where `size` is Σⱼ |aᵢⱼ|. An empty row passes too. The
/// threshold is heuristic: a useful penalty is larger than 10⁴, and an ordinary row is far less
/// dominant.
template <class T>
STRAKE_HD bool is_nearly_diagonal(T diagonal, Wide<T> size) {
  constexpr double kMostCoupling = 1e-4;
  return real_part(size) <= (1 + kMostCoupling) * magnitude(diagonal);
}

/// Its maximum is 1 if any row may be fixed, and 0 otherwise.
template <class T>
struct FindFixedCandidates {
  static constexpr int kMaxima = 1;
  const T* diagonal;
  const Wide<T>* sizes;

  STRAKE_HD void operator()(Count row, Maxima<kMaxima>& most) const {
    update_max(most[0], is_nearly_diagonal(diagonal[row], sizes[row]) ? 1 : 0);
  }
};

/// scaling = 1 / sqrt|diagonal|, and 0 for a zero.
template <class T>
struct FillDiagonalScaling {
  const T* diagonal;
  T* scaling;

  STRAKE_HD void operator()(Count row) const {
    const double size = magnitude(diagonal[row]);
    scaling[row] = from_parts<T>(size > 0 ? 1 / std::sqrt(size) : 0, 0);
  }
};

template <class T>
struct IndicateEmptyRows {
  const Wide<T>* sizes;
  T* indicator;

  STRAKE_HD void operator()(Count row) const { indicator[row] = T(is_zero(sizes[row]) ? 1 : 0); }
};

/// Marks the fixed rows. A badly scaled unknown can have a dominant row without being fixed, so the
/// row must also be dominant after symmetric scaling to a unit diagonal.
template <class T>
struct MarkFixedRows {
  enum Total { kFixed, kEmpty, kChanged, kFreeDiagonals, kFreeExponents, kFreeSigns };
  static constexpr int kSums = 6;
  /// Scaling turns a coupling of 1 / penalty into about 1 / √penalty. This bound is therefore a
  /// small multiple of the square root of the threshold in is_nearly_diagonal.
  static constexpr double kMostScaledCoupling = 0.05;
  const T* diagonal;
  const Wide<T>* sizes;
  const Wide<T>* scaled_sizes;  ///< |A| times the vector of FillDiagonalScaling.
  bool takes_empty_rows;
  const Mark* earlier;  ///< Null if there are no marks to compare with.
  Mark* marks;
  T* indicator;  ///< The marks again, as a vector that can be sent to other ranks.

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    const double size = magnitude(diagonal[row]);
    const bool is_empty = is_zero(sizes[row]);
    const bool is_fixed =
        is_empty ? takes_empty_rows
                 : is_nearly_diagonal(diagonal[row], sizes[row]) &&
                       real_part(scaled_sizes[row]) <= (1 + kMostScaledCoupling) * std::sqrt(size);
    marks[row] = is_fixed ? 1 : 0;
    indicator[row] = T(is_fixed ? 1 : 0);
    sums[kFixed] += is_fixed ? 1 : 0;
    sums[kEmpty] += is_fixed && is_empty ? 1 : 0;
    sums[kChanged] += earlier != nullptr && earlier[row] != marks[row] ? 1 : 0;
    if (is_fixed || size == 0) return;
    sums[kFreeDiagonals] += 1;
    sums[kFreeExponents] += std::ilogb(size);
    sums[kFreeSigns] += real_part(diagonal[row]) < 0 ? -1 : 1;
  }
};

/// Copies a block's values, with zeros in the fixed rows and columns and `diagonal` where they
/// meet.
template <class T>
struct DecoupleFixed {
  CsrView<T> block;
  const Mark* rows;
  const T* columns;  ///< Nonzero for each fixed column.
  bool has_diagonal;
  T diagonal;
  T* values;
  Index* has_penalty;  ///< Set to 1 if a fixed row has a nonzero off the diagonal.

  STRAKE_HD void operator()(Index stored_row, Index entry) const {
    const Index row = block.row_id(stored_row);
    const Index column = block.columns[entry];
    if (rows[row] == 0 && is_zero(columns[column])) {
      values[entry] = block.values[entry];
    } else {
      const bool is_diagonal = has_diagonal && row == column;
      values[entry] = is_diagonal ? diagonal : T{};
      if (rows[row] != 0 && !is_diagonal && !is_zero(block.values[entry]))
        atomic_max(has_penalty, 1);
    }
  }
};

/// A step of Jacobi's method on the fixed rows alone: x += r / diagonal.
template <class T>
struct RelaxFixedRows {
  const Mark* marks;
  const T* diagonal;
  const Wide<T>* r;
  T* x;

  STRAKE_HD void operator()(Count row) const {
    if (marks[row] == 0 || is_zero(diagonal[row])) return;
    const auto next = static_cast<T>(widen(x[row]) + r[row] / widen(diagonal[row]));
    if (is_finite(next)) x[row] = next;
  }
};

/// z = r / diagonal in the fixed rows.
template <class T>
struct InvertFixedRows {
  const Mark* marks;
  const T* diagonal;
  const T* r;
  T* z;

  STRAKE_HD void operator()(Count row) const {
    if (marks[row] != 0) z[row] = is_zero(diagonal[row]) ? T{} : r[row] / diagonal[row];
  }
};

/// z −= (block·operand) / diagonal in the fixed rows. It runs over the block's stored rows.
template <class T>
struct SubstituteIntoFixedRows {
  CsrView<T> block;
  const Mark* marks;
  bool is_local;  ///< The operand is then z itself, and its fixed elements are left out.
  const T* diagonal;
  const T* operand;
  T* z;

  STRAKE_HD void operator()(Count stored_row) const {
    const Index row = block.row_id(stored_row);
    if (marks[row] == 0 || is_zero(diagonal[row])) return;
    T sum{};
    for (Index entry = block.offsets[stored_row]; entry < block.offsets[stored_row + 1]; ++entry) {
      const Index column = block.columns[entry];
      if (!is_local || marks[column] == 0) sum += block.values[entry] * operand[column];
    }
    z[row] -= sum / diagonal[row];
  }
};

template <class T>
struct ZeroFixedRows {
  const Mark* marks;
  T* x;

  STRAKE_HD void operator()(Count row) const {
    if (marks[row] != 0) x[row] = T{};
  }
};

/// Zeroes the fixed rows of `count` vectors in row-major order.
template <class T>
struct ZeroFixedModes {
  const Mark* marks;
  int count;
  T* modes;

  STRAKE_HD void operator()(Count i) const {
    if (marks[i / count] != 0) modes[i] = T{};
  }
};

}  // namespace strake::detail
