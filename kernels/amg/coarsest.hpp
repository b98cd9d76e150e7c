// Kernels that invert the coarsest level. It is small, scaled, and dense by row.
#pragma once

#include "kernels/amg/borrowing.hpp"

namespace strake::detail {

/// `dense` is in global order.
template <class W>
struct ScatterDensely {
  NodeLayout matrix;
  JoinedValues<W> values;
  Numbering rows;
  Numbering columns;
  const double* scales;  ///< In the order of `rows`, which has every node.
  Index order;
  W* dense;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const int size = matrix.width;
    matrix.each_value(node, group, [&](NodeValue at) {
      const Count other = columns.global(matrix.columns[at.entry]);
      dense[(rows.global(node) * size + at.r) * order + other * size + at.c] =
          scales[node * size + at.r] * values[at.place] * scales[rows.local(other) * size + at.c];
    });
  }
};

/// A step of Gauss-Jordan elimination. A pivot that is zero but for rounding becomes 1: the result
/// is then regular, and still solves a singular system wherever that has a solution.
template <class W>
struct EliminateDensely {
  Index order;
  Index step;
  Numbering rows;
  int size;
  const double* scales;
  const double* masses;
  const W* before;
  W* after;
  Index* null_pivots;

  template <class Group>
  STRAKE_HD void operator()(Index row, Group group) const {
    const Index own = rows.local(step / size) * size + step % size;
    const double noise = 16 * kEpsilon<double> * order * masses[own] * scales[own] * scales[own];
    W pivot = before[step * order + step];
    if (!(magnitude(pivot) > noise)) {
      pivot = W(1);
      if (row == 0 && group.lane() == 0 && scales[own] > 0) ++*null_pivots;
    }
    const W* pivot_row = before + step * order;
    const W* old = before + row * order;
    const W factor = (row == step ? W(1) : -old[step]) / pivot;
    const double kept = row == step ? 0 : 1;
    W* next = after + row * order;
    for (Index column = group.lane(); column < order; column += group.lanes())
      next[column] = kept * read_only(old + column) + factor * read_only(pivot_row + column);
    if (group.lane() == step % group.lanes()) next[step] = factor;
  }
};

/// This rank's rows of the inverse, with their columns in the order of `nodes`.
template <class W>
struct TakeDenseRows {
  Numbering nodes;
  int size;
  Index order;
  const W* dense;
  W* values;

  STRAKE_HD void operator()(Count i) const {
    const Index row = static_cast<Index>(i) / order;
    const Index column = static_cast<Index>(i) % order;
    values[i] = dense[(nodes.first * size + row) * order + nodes.global(column / size) * size +
                      column % size];
  }
};

}  // namespace strake::detail
