// Kernels that put entries in order. They move a tag for each entry, its column above its slot, and
// the values follow once. No two tags are equal, so no result depends on the order of the atomics.
#pragma once

#include "kernels/atomic.hpp"
#include "kernels/formats/layouts.hpp"
#include "kernels/sparse/selection.hpp"

namespace strake::detail {

using Tag = std::uint64_t;

STRAKE_HD Tag tag_of(Index column, Index slot) {
  return static_cast<Tag>(column) << 32U | static_cast<Tag>(slot);
}

/// In a row up to this long, an entry finds its place by counting the tags below its own.
constexpr Index kLongestCountedRow = 128;

struct CountRowIndices {
  const Index* rows;
  int base;
  Index* counts;

  [[nodiscard]] STRAKE_HD Index load(Count slot) const { return rows[slot]; }
  STRAKE_HD void operator()(Count /*slot*/, Index row) const {
    if (row != kPadding) atomic_add(counts + (row - base), 1);
  }
};

/// Of compressed columns.
struct TagByRow {
  const Index* rows;
  int base;
  Index* cursors;
  Tag* tags;

  /// Takes its place here, so that several atomics are in flight.
  [[nodiscard]] STRAKE_HD Index load(Index slot) const {
    return atomic_add(cursors + (read_only(rows + slot) - base), 1);
  }
  STRAKE_HD void operator()(Index column, Index slot, Index place) const {
    tags[place] = tag_of(column, slot);
  }
};

struct TagCoordinates {
  TagByRow by_row;
  const Index* columns;

  STRAKE_HD void operator()(Count i) const {
    const auto slot = static_cast<Index>(i);
    if (columns[slot] != kPadding) by_row(columns[slot] - by_row.base, slot, by_row.load(slot));
  }
};

template <class Rows>
struct HoldsEntry {
  Rows rows;
  bool zero_is_fill;

  STRAKE_HD bool operator()(Index row, Index place) const {
    const Located found = rows.locate(row, place);
    return found.column >= 0 && !(zero_is_fill && is_zero(rows.values[found.slot]));
  }
};

template <class Rows>
struct TagSelected {
  Rows rows;
  SelectionView selected;
  Tag* tags;

  STRAKE_HD void operator()(Index row, Index place) const {
    if (!selected.has(place)) return;
    const Located found = rows.locate(row, place);
    tags[selected.before(place)] = tag_of(found.column, found.slot);
  }
};

/// A long row's length, or 0; also raises `longest` to it.
struct MeasureLongRows {
  const Index* offsets;
  Index* lengths;
  Index* longest;

  STRAKE_HD void operator()(Count row) const {
    const Index length = offsets[row + 1] - offsets[row];
    lengths[row] = length > kLongestCountedRow ? length : 0;
    atomic_raise(longest, lengths[row]);
  }
};

/// One step of a bitonic sort of the long rows. Every exchange puts the lower tag first, so a row
/// needs no padding to a power of two.
struct SortLongRowsStep {
  const Index* offsets;
  const Index* long_offsets;
  Index partner_bits;
  Tag* tags;

  STRAKE_HD void operator()(Index row, Index place) const {
    const Index k = place - long_offsets[row];
    const Index partner = k ^ partner_bits;
    if (partner < k || partner >= long_offsets[row + 1] - long_offsets[row]) return;
    Tag* own = tags + offsets[row];
    const Tag first = own[k];
    const Tag second = own[partner];
    if (first < second) return;
    own[k] = second;
    own[partner] = first;
  }
};

/// The long rows must be sorted. For T = Index, the values are the slots themselves.
template <class T>
struct GatherInOrder {
  const Index* offsets;
  const Tag* tags;
  const T* source;
  Index* columns;
  T* values;

  struct Loaded {
    Tag tag;
    T value;
  };
  [[nodiscard]] STRAKE_HD Loaded load(Index entry) const {
    const Tag tag = tags[entry];
    const auto slot = static_cast<Index>(tag & 0xffffffffU);
    if constexpr (std::is_same_v<T, Index>) {
      return {tag, slot};
    } else {
      return {tag, source[slot]};
    }
  }
  STRAKE_HD void operator()(Index row, Index entry, Loaded in) const {
    const Index begin = offsets[row];
    const Index end = offsets[row + 1];
    Index place = entry;
    if (end - begin <= kLongestCountedRow) {
      place = begin;
      for (Index other = begin; other < end; ++other) place += tags[other] < in.tag ? 1 : 0;
    }
    columns[place] = static_cast<Index>(in.tag >> 32U);
    values[place] = in.value;
  }
};

struct StartsRun {
  CsrPattern csr;

  STRAKE_HD bool operator()(Index row, Index entry) const {
    return entry == csr.offsets[row] || csr.columns[entry] != csr.columns[entry - 1];
  }
};

template <class T>
struct SumRuns {
  CsrView<T> csr;
  SelectionView starts;
  Index* columns;
  T* values;

  STRAKE_HD void operator()(Count i) const {
    const auto entry = static_cast<Index>(i);
    if (!starts.has(entry)) return;
    T sum = csr.values[entry];
    for (Index next = entry + 1; next < csr.entries && !starts.has(next); ++next)
      sum += csr.values[next];
    columns[starts.before(entry)] = csr.columns[entry];
    values[starts.before(entry)] = sum;
  }
};

}  // namespace strake::detail
