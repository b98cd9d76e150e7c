// Kernels that move a matrix's entries into another pattern, for sums and submatrices.
#pragma once

#include "kernels/formats/layouts.hpp"
#include "kernels/sparse/numbering.hpp"

namespace strake::detail {

/// Gives each entry its new row and column. If either is negative, both become padding.
struct MapEntries {
  const Index* columns;
  const Index* row_map;
  const Index* column_map;
  Index* new_rows;
  Index* new_columns;

  STRAKE_HD void operator()(Index row, Index entry) const {
    const Index column = column_map[columns[entry]];
    const bool is_dropped = row_map[row] < 0 || column < 0;
    new_rows[entry] = is_dropped ? kPadding : row_map[row];
    new_columns[entry] = is_dropped ? kPadding : column;
  }
};

/// values = source[origins], in the precision of T.
template <class T>
struct GatherJoined {
  const Index* origins;
  JoinedValues<Wide<T>> source;
  T* values;

  STRAKE_HD void operator()(Count i) const { values[i] = static_cast<T>(source[origins[i]]); }
};

/// Gives each entry the key row · (number of columns) + column, in the numbering `to`.
struct KeysOfEntries {
  const Index* columns;
  Numbering from;
  Numbering to;
  Count* keys;

  STRAKE_HD void operator()(Index row, Index entry) const {
    keys[entry] = Count{row} * to.size() + to.local(from.global(columns[entry]));
  }
};

/// y[places] += factor·x, for distinct places.
template <class W>
struct AddScattered {
  const Index* places;
  W factor;
  const W* x;
  W* y;

  STRAKE_HD void operator()(Count i) const { y[places[i]] += factor * x[i]; }
};

}  // namespace strake::detail
