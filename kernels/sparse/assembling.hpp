// Kernels that turn a caller's entries, in any order, into sorted rows. An entry's key is
// row · (all columns) + column, with the row counted from its owner's first.
#pragma once

#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// A caller's 32-bit or 64-bit indices, on the device.
struct GivenIndices {
  const void* data;
  bool is_wide;
};

struct WidenIndices {
  GivenIndices given;
  int base;
  Count* indices;

  [[nodiscard]] STRAKE_HD Count load(Count i) const {
    return given.is_wide ? static_cast<const Count*>(given.data)[i]
                         : static_cast<const Index*>(given.data)[i];
  }
  STRAKE_HD void operator()(Count i, Count index) const {
    indices[i] = index < 0 ? index : index - base;
  }
};

struct NarrowOffsets {
  Offsets<Count> given;
  Index* offsets;

  STRAKE_HD void operator()(Count row) const { offsets[row] = given.begin(row); }
};

/// Overwrites the columns of CSR entries with their keys.
struct KeysOfRows {
  Count total_columns;
  Count* columns;

  STRAKE_HD void operator()(Count row, Index entry) const { columns[entry] += row * total_columns; }
};

/// Overwrites the columns of COO entries with their keys, and finds the rank that owns each. This
/// rank's own entries get the destination `ranks`.
struct KeysOfCoordinates {
  const Count* starts;
  int ranks;
  int rank;
  Count total_columns;
  const Count* rows;
  Count* columns;
  Index* destinations;

  STRAKE_HD void operator()(Count i) const {
    const Index owner = first_at_least(starts, 0, ranks + 1, rows[i] + 1) - 1;
    columns[i] += (rows[i] - starts[owner]) * total_columns;
    destinations[i] = owner == rank ? ranks : owner;
  }
};

struct ColumnsOfKeys {
  Count total_columns;
  Count* keys;

  STRAKE_HD void operator()(Count i) const { keys[i] %= total_columns; }
};

/// Sums each entry's terms in a fixed order, and counts the sums that are not finite.
template <class T>
struct SumTerms {
  static constexpr int kSums = 1;
  const Index* starts;   ///< Null if each entry has one term.
  const Index* origins;  ///< Null if the terms are in order.
  const T* terms;
  T* values;

  [[nodiscard]] STRAKE_HD T load(Count i) const {
    if (starts == nullptr) return terms[origins != nullptr ? origins[i] : i];
    T sum{};
    for (Index term = starts[i]; term < starts[i + 1]; ++term) sum += terms[origins[term]];
    return sum;
  }
  STRAKE_HD void operator()(Count i, T value, Sums<kSums>& sums) const {
    values[i] = value;
    sums[0] += is_finite(value) ? 0 : 1;
  }
};

/// Copies the values of whole rows into a local and a halo block, whose patterns already exist.
template <class T>
struct SplitValues {
  const T* values;
  const Index* local_offsets;
  CsrView<T> halo;
  const Count* halo_columns;
  Count first_column;
  T* local_values;
  T* halo_values;

  STRAKE_HD void operator()(Count row) const {
    const Index stored = first_at_least(halo.row_ids, 0, halo.rows, row);
    const bool has_halo = stored < halo.rows && halo.row_ids[stored] == row;
    Index outer = halo.offsets[stored];
    const Index outer_end = has_halo ? halo.offsets[stored + 1] : outer;
    const T* next = values + local_offsets[row] + outer;
    while (outer < outer_end && halo_columns[halo.columns[outer]] < first_column)
      halo_values[outer++] = *next++;
    for (Index e = local_offsets[row]; e < local_offsets[row + 1]; ++e) local_values[e] = *next++;
    while (outer < outer_end) halo_values[outer++] = *next++;
  }
};

}  // namespace strake::detail
