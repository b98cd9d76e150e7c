// The kernel that prepares the near-null vectors, or modes, of the finest level.
#pragma once

#include "kernels/sparse/node_rows.hpp"

namespace strake::detail {

/// Stores the vectors by row. If none are given, vector k is 1 at the k-th unknown of every node.
template <class T>
struct ArrangeModes {
  Padding padding;
  int count;
  const T* given;  ///< By column.
  Wide<T>* modes;

  STRAKE_HD void operator()(Count i) const {
    const Count row = i / count;
    const Count mode = i % count;
    if (!padding.is_real(row)) {
      modes[i] = Wide<T>{};
    } else if (given != nullptr) {
      modes[i] = widen(given[mode * padding.rows + row - padding.before]);
    } else {
      modes[i] = Wide<T>(row % count == mode ? 1 : 0);
    }
  }
};

}  // namespace strake::detail
