// Kernels for an overlapping subdomain: a rank's own rows, and ghost rows from its neighbours.
#pragma once

#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// The numbering of a subdomain. It follows the global order, so ghost rows lie both before and
/// after the rank's own.
struct Extent {
  Index ghosts_before;
  Index own;
  Index ghosts;

  [[nodiscard]] STRAKE_HD Index size() const { return own + ghosts; }
  [[nodiscard]] STRAKE_HD Index place_of_ghost(Index ghost) const {
    return ghost < ghosts_before ? ghost : ghost + own;
  }
  template <class T>
  [[nodiscard]] STRAKE_HD T* element(Count place, T* own_values, T* ghost_values) const {
    if (place < ghosts_before) return ghost_values + place;
    return place < ghosts_before + own ? own_values + (place - ghosts_before)
                                       : ghost_values + (place - own);
  }
};

/// Joins the owned and the ghost values into one vector of the subdomain.
template <class T>
struct Extend {
  Extent extent;
  const T* own;
  const T* ghosts;
  T* extended;

  STRAKE_HD void operator()(Count i) const { extended[i] = *extent.element(i, own, ghosts); }
};

/// Splits a vector of the subdomain into its owned and its ghost values.
template <class T>
struct Separate {
  Extent extent;
  const T* extended;
  T* own;
  T* ghosts;

  STRAKE_HD void operator()(Count i) const { *extent.element(i, own, ghosts) = extended[i]; }
};

/// y[indices] += x, for distinct indices.
template <class T>
struct AddScattered {
  const Index* indices;
  const T* x;
  T* y;

  STRAKE_HD void operator()(Count i) const { y[indices[i]] += x[i]; }
};

struct MeasureTakenRows {
  const Index* offsets;
  const Index* taken;
  Index* lengths;

  STRAKE_HD void operator()(Count i) const {
    lengths[i] = offsets[taken[i] + 1] - offsets[taken[i]];
  }
};

template <class T>
struct CopyTakenRows {
  CsrView<T, Count> rows;
  const Index* taken;
  const Index* offsets;
  Count* columns;
  T* values;

  STRAKE_HD void operator()(Index i, Index entry) const {
    const Index source = rows.offsets[taken[i]] + (entry - offsets[i]);
    columns[entry] = rows.columns[source];
    values[entry] = rows.values[source];
  }
};

/// Converts global columns to the subdomain's numbering. Each must be one of the rank's own, or
/// among the ascending `ghosts`.
struct RenumberIntoExtent {
  Extent extent;
  Count first_row;
  const Count* ghosts;
  const Count* global_columns;
  Index* columns;

  STRAKE_HD void operator()(Count entry) const {
    const Count column = global_columns[entry];
    columns[entry] = column >= first_row && column < first_row + extent.own
                         ? static_cast<Index>(column - first_row) + extent.ghosts_before
                         : extent.place_of_ghost(first_at_least(ghosts, 0, extent.ghosts, column));
  }
};

struct ShiftOffsets {
  const Index* offsets;
  Index shift;
  Index* shifted;

  STRAKE_HD void operator()(Count i) const { shifted[i] = offsets[i] + shift; }
};

}  // namespace strake::detail
