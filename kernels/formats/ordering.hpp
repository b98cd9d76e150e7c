// Kernels that sort entries by row and column. Each entry gets an integer key, its tag. Atomics
// distribute the tags to their rows, each row's tags are sorted, and the values then move once. No
// two tags are equal, so the result does not depend on the order of the atomics.
#pragma once

#include "kernels/atomic.hpp"
#include "kernels/formats/layouts.hpp"
#include "kernels/sparse/selection.hpp"

namespace strake::detail {

/// A tag holds the entry's column in its upper 32 bits and its slot in the lower 32.
struct PairedTags {
  using Tag = std::uint64_t;

  static STRAKE_HD Tag of(Index column, Index slot) {
    return static_cast<Tag>(column) << 32U | static_cast<Tag>(slot);
  }
  static STRAKE_HD Index slot(Tag tag) { return static_cast<Index>(tag & 0xffffffffU); }
  static STRAKE_HD Index column(Tag tag) { return static_cast<Index>(tag >> 32U); }
  static STRAKE_HD Index is_below(Tag a, Tag b) { return a < b ? 1 : 0; }
};

/// In CSC the slots ascend with the columns, so the slot alone can be the tag. Its column is found
/// by a binary search between two marks.
struct SlotTags {
  using Tag = Index;
  /// A mark for every 16 slots keeps that search short, for a sixteenth of the tags' memory.
  static constexpr Index kSlotsPerMark = 16;
  Offsets<> columns;
  Index* marks;  ///< The column of every 16th slot, followed by that of the last slot.

  static STRAKE_HD Index slot(Tag tag) { return tag; }
  [[nodiscard]] STRAKE_HD Index column(Tag tag) const {
    const Index* near = marks + tag / kSlotsPerMark;
    return first_at_least(columns.at, near[0] + 1, near[1] + 1, Count{columns.at[0]} + tag + 1) - 1;
  }
  static STRAKE_HD Index is_below(Tag a, Tag b) {
    return static_cast<Index>(static_cast<std::uint32_t>(a - b) >> 31U);
  }
};

/// A row up to this length is sorted by ranking: each entry counts the tags below its own. That is
/// quadratic in the length, so longer rows get a bitonic sort, which takes many launches.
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

/// Hands out consecutive positions within each row, atomically.
struct RowCursors {
  const Index* rows;
  int base;
  Index* cursors;

  [[nodiscard]] STRAKE_HD Index take(Count slot) const {
    return atomic_add(cursors + (read_only(rows + slot) - base), 1);
  }
};

struct TagColumns {
  RowCursors places;
  SlotTags coding;
  Index* tags;

  /// The position is claimed in load(), so that several atomics are in flight at once.
  [[nodiscard]] STRAKE_HD Index load(Index slot) const { return places.take(slot); }
  STRAKE_HD void operator()(Index column, Index slot, Index place) const {
    tags[place] = slot;
    if (slot % SlotTags::kSlotsPerMark == 0) coding.marks[slot / SlotTags::kSlotsPerMark] = column;
    if (slot + 1 == coding.columns.entries)
      coding.marks[slot / SlotTags::kSlotsPerMark + 1] = column;
  }
};

struct TagCoordinates {
  RowCursors places;
  const Index* columns;
  PairedTags::Tag* tags;

  STRAKE_HD void operator()(Count slot) const {
    if (columns[slot] != kPadding)
      tags[places.take(slot)] =
          PairedTags::of(columns[slot] - places.base, static_cast<Index>(slot));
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
  PairedTags::Tag* tags;

  STRAKE_HD void operator()(Index row, Index place) const {
    if (!selected.has(place)) return;
    const Located found = rows.locate(row, place);
    tags[selected.before(place)] = PairedTags::of(found.column, found.slot);
  }
};

/// Stores the length of each long row, and 0 for the others. `longest` gets the maximum.
struct MeasureLongRows {
  const Index* offsets;
  Index* lengths;
  Index* longest;

  STRAKE_HD void operator()(Count row) const {
    const Index length = offsets[row + 1] - offsets[row];
    lengths[row] = length > kLongestCountedRow ? length : 0;
    atomic_max(longest, lengths[row]);
  }
};

/// One step of a bitonic sort of the long rows. Every exchange puts the lower tag first, so a row
/// needs no padding to a power of two.
template <class Tag>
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

/// Counts the tags in [begin, end) that are below `own`. It loads 16 bytes at a time, the widest
/// load of a GPU thread.
template <class Coding, class Tag>
STRAKE_HD Index count_below(const Tag* tags, Index begin, Index end, Tag own) {
  constexpr Index kAtOnce = 16 / sizeof(Tag);
  struct alignas(16) Group {
    std::array<Tag, kAtOnce> tags;
  };
  const Index first = std::min((begin + kAtOnce - 1) & -kAtOnce, end);
  const Index last = std::max(end & -kAtOnce, first);
  Index below = 0;
  for (Index k = 0; k < kAtOnce - 1; ++k) {
    if (begin + k < first) below += Coding::is_below(tags[begin + k], own);
    if (last + k < end) below += Coding::is_below(tags[last + k], own);
  }
  const auto* groups = reinterpret_cast<const Group*>(tags) + first / kAtOnce;
  for (Index g = 0; g < (last - first) / kAtOnce; ++g) {
    const Group group = read_only(groups + g);
    for (const Tag tag : group.tags) below += Coding::is_below(tag, own);
  }
  return below;
}

/// Writes each entry's column and value to its sorted position. The tags of long rows must already
/// be sorted. For T = Index, the values written are the source slots.
template <class T, class Coding>
struct GatherInOrder {
  using Tag = typename Coding::Tag;
  Coding coding;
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
    if constexpr (std::is_same_v<T, Index>) {
      return {tag, Coding::slot(tag)};
    } else {
      return {tag, source[Coding::slot(tag)]};
    }
  }
  STRAKE_HD void operator()(Index row, Index entry, Loaded in) const {
    const Index column = coding.column(in.tag);
    const Index begin = offsets[row];
    const Index end = offsets[row + 1];
    const Index place = end - begin <= kLongestCountedRow
                            ? begin + count_below<Coding>(tags, begin, end, in.tag)
                            : entry;
    columns[place] = column;
    values[place] = in.value;
  }
};

/// A run is a sequence of entries with the same row and column. SumRuns merges each into one.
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
