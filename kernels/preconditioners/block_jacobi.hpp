// Kernels for block Jacobi, whose M is the block diagonal of A. Each block is inverted explicitly,
// so applying M⁻¹ is one small dense product for each block.
#pragma once

#include <array>

#include "kernels/atomic.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// One thread inverts a block, at a cost that grows with the cube of its order.
constexpr Index kLargestDiagonalBlock = 32;

/// The blocks are aligned to global row numbers, so this rank's first and last may be incomplete.
struct DiagonalBlocks {
  Index rows;
  Index size;
  Index phase;  ///< How far into its block the first row lies.

  [[nodiscard]] STRAKE_HD Count count() const {
    return rows > 0 ? ceil_div(rows + phase, size) : 0;
  }
  [[nodiscard]] STRAKE_HD Index first_row(Count block) const {
    return static_cast<Index>(std::clamp<Count>(block * size - phase, 0, rows));
  }
  /// Where a row's k-th entry within its block is stored. Consecutive rows are adjacent, so a GPU's
  /// loads coalesce.
  [[nodiscard]] STRAKE_HD Count slot(Index row, Index k) const { return Count{k} * rows + row; }
};

/// Inverts each block in place, by Gauss-Jordan elimination with partial pivoting.
template <class T>
struct InvertBlocks {
  CsrView<T> a;
  DiagonalBlocks blocks;
  T* inverses;
  Index* first_failure;

  struct Square {
    DiagonalBlocks blocks;
    T* values;
    Index first;
    Index order;

    STRAKE_HD T& operator()(Index i, Index j) const { return values[blocks.slot(first + i, j)]; }
  };

  STRAKE_HD void operator()(Count block) const {
    const Index first = blocks.first_row(block);
    const Square m{blocks, inverses, first, blocks.first_row(block + 1) - first};
    load(m);
    std::array<std::uint8_t, kLargestDiagonalBlock> swaps{};
    for (Index k = 0; k < m.order; ++k) {
      Index best = k;
      for (Index i = k + 1; i < m.order; ++i)
        best = magnitude(m(i, k)) > magnitude(m(best, k)) ? i : best;
      swaps[k] = static_cast<std::uint8_t>(best);
      for (Index j = 0; j < m.order; ++j) exchange(m(k, j), m(best, j));
      if (!eliminate(m, k)) {
        atomic_min(first_failure, first + k);
        return;
      }
    }
    for (Index k = m.order - 1; k >= 0; --k) {
      for (Index i = 0; i < m.order; ++i) exchange(m(i, k), m(i, swaps[k]));
    }
  }

  STRAKE_HD void load(const Square& m) const {
    for (Index i = 0; i < m.order; ++i) {
      for (Index j = 0; j < m.order; ++j) m(i, j) = T{};
      const Index end = a.offsets[m.first + i + 1];
      Index e = first_at_least(a.columns, a.offsets[m.first + i], end, m.first);
      for (; e < end && a.columns[e] < m.first + m.order; ++e)
        m(i, a.columns[e] - m.first) = a.values[e];
    }
  }

  static STRAKE_HD bool eliminate(const Square& m, Index k) {
    const T inverse = T(1) / m(k, k);
    if (!is_finite(inverse) || is_zero(inverse)) return false;
    m(k, k) = T(1);
    for (Index j = 0; j < m.order; ++j) m(k, j) = m(k, j) * inverse;
    for (Index i = 0; i < m.order; ++i) {
      if (i == k) continue;
      const T factor = m(i, k);
      m(i, k) = T{};
      for (Index j = 0; j < m.order; ++j) m(i, j) -= factor * m(k, j);
    }
    return true;
  }

  static STRAKE_HD void exchange(T& one, T& other) {
    const T kept = one;
    one = other;
    other = kept;
  }
};

template <class T>
struct MultiplyByBlocks {
  DiagonalBlocks blocks;
  const T* inverses;
  Count columns;
  const T* x;
  Count x_stride;
  T* y;
  Count y_stride;
  bool is_adjoint;

  STRAKE_HD void operator()(Count i) const {
    const auto row = static_cast<Index>(i);
    const Index block = (row + blocks.phase) / blocks.size;
    const Index first = blocks.first_row(block);
    const Index order = blocks.first_row(block + 1) - first;
    for (Count j = 0; j < columns; ++j) {
      T sum{};
      for (Index k = 0; k < order; ++k) {
        const T entry = is_adjoint
                            ? conjugate(read_only(inverses + blocks.slot(first + k, row - first)))
                            : read_only(inverses + blocks.slot(row, k));
        sum += entry * read_only(x + j * x_stride + first + k);
      }
      y[j * y_stride + row] = sum;
    }
  }
};

}  // namespace strake::detail
