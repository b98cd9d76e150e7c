// Kernels that validate a sparse matrix's arrays, which may hold anything, and find the first
// fault. The offsets are checked first, and no other kernel runs if they are invalid. No index is
// ever used as an address.
#pragma once

#include <strake/fault.hpp>

#include "kernels/atomic.hpp"
#include "kernels/formats/layouts.hpp"
#include "kernels/random.hpp"

namespace strake::detail {

/// The first fault, and where it is. It must start with every bit set, which means no fault.
struct Finding {
  Bits64 key;  ///< The minimum of 8·place + fault, so the earliest fault is kept.
  Count line;
  Count index;
  Count slot;

  [[nodiscard]] STRAKE_HD bool exists() const { return key != ~Bits64{0}; }
  [[nodiscard]] STRAKE_HD Fault fault() const {
    return exists() ? static_cast<Fault>(key % 8) : Fault::ok;
  }
  STRAKE_HD void note(Count place, Fault found) {
    atomic_min(&key, 8 * static_cast<Bits64>(place) + static_cast<Bits64>(found));
  }
};

/// Entries, or blocks, grouped into lines: rows or columns. Compressed formats have `offsets`, COO
/// has `lines`, and ELL has a `width`.
template <class I>
struct CheckedPattern {
  Offsets<I> offsets;
  const I* lines;
  const I* indices;
  Count line_count;
  Count index_count;
  Index width;
  int base;
  BlockShape block;
  Finding* finding;

  [[nodiscard]] STRAKE_HD bool has_sound_offsets() const {
    return finding->fault() != Fault::invalid_offset;
  }
  [[nodiscard]] STRAKE_HD bool is_padding(I index) const { return width > 0 && index == kPadding; }
  /// The line of an entry, in a format without offsets.
  [[nodiscard]] STRAKE_HD Count line_of(Count slot) const {
    return width > 0 ? slot % line_count : Count{lines[slot]} - base;
  }
  /// The distance to the next slot of the same line.
  [[nodiscard]] STRAKE_HD Index step() const {
    return width > 0 ? static_cast<Index>(line_count) : 1;
  }

  /// Records a fault. ELL is stored by column, but its faults are ordered by row like all others.
  STRAKE_HD void note(Index slot, Fault fault) const {
    finding->note(
        width > 0 ? slot % line_count * width + slot / line_count : Count{slot} * block.size(),
        fault);
  }
};

/// Runs a kernel for for_each_entry on a pattern without offsets.
template <class K>
struct OnOwnLine {
  K kernel;

  STRAKE_HD void operator()(Count i) const {
    const auto slot = static_cast<Index>(i);
    if constexpr (LoadsAhead<K>) {
      kernel(kernel.pattern.line_of(slot), slot, kernel.load(slot));
    } else {
      kernel(kernel.pattern.line_of(slot), slot);
    }
  }
};

template <class I>
struct CheckOffsets {
  Offsets<I> offsets;
  Finding* finding;

  [[nodiscard]] STRAKE_HD std::array<I, 2> load(Count line) const {
    return {offsets.at[line], offsets.at[line + 1]};
  }
  STRAKE_HD void operator()(Count line, std::array<I, 2> ends) const {
    const bool adds_up = line + 1 < offsets.lines ||
                         static_cast<Bits64>(ends[1]) - static_cast<Bits64>(offsets.at[0]) ==
                             static_cast<Bits64>(offsets.entries);
    if (ends[1] < ends[0] || !adds_up) finding->note(line, Fault::invalid_offset);
  }
};

template <class T>
STRAKE_HD Fault fault_of(T value) {
  if (is_finite(value)) return Fault::ok;
  return std::isinf(real_part(value)) || std::isinf(imaginary_part(value)) ? Fault::inf
                                                                           : Fault::nan;
}

/// Checks each entry's index, order and value. FindDuplicates handles duplicates in unsorted
/// storage, and CheckBlocks the values inside blocks.
template <class T, class I>
struct CheckEntries {
  CheckedPattern<I> pattern;
  const T* values;  ///< Null for blocks.
  bool is_sorted;
  int side;  ///< The sign that index − line may have; 0 for either.

  struct Loaded {
    I index;
    I previous;
    T value;
  };
  [[nodiscard]] STRAKE_HD bool prepare() const { return pattern.has_sound_offsets(); }
  [[nodiscard]] STRAKE_HD Loaded load(Index slot) const {
    return {pattern.indices[slot], pattern.indices[std::max(slot - pattern.step(), 0)],
            values != nullptr ? values[slot] : T{}};
  }
  STRAKE_HD void operator()(Count line, Index slot, Loaded in) const {
    if (is_clearly_valid(line, slot, in) || pattern.is_padding(in.index)) return;
    const Fault fault = judge(line, slot, in);
    if (fault != Fault::ok) pattern.note(slot, fault);
  }

  /// A fast test for a valid entry of a compressed format, with no branch on the data.
  [[nodiscard]] STRAKE_HD bool is_clearly_valid(Count line, Index slot, Loaded in) const {
    if (pattern.offsets.at == nullptr || side != 0) return false;
    using Unsigned = std::make_unsigned_t<I>;
    const bool starts_line =
        read_only(pattern.offsets.at + line) - read_only(pattern.offsets.at) == slot;
    const bool is_inside =
        static_cast<Unsigned>(in.index) - pattern.base < static_cast<Unsigned>(pattern.index_count);
    return is_inside && (in.previous < in.index || starts_line || !is_sorted) &&
           is_finite(in.value);
  }

  [[nodiscard]] STRAKE_HD Fault judge(Count line, Index slot, Loaded in) const {
    const Count index = Count{in.index} - pattern.base;
    if (index < 0 || index >= pattern.index_count || line < 0 || line >= pattern.line_count)
      return Fault::invalid_index;
    if (is_sorted && slot >= pattern.step()) {
      const Fault fault = judge_order(line, slot, in);
      if (fault != Fault::ok) return fault;
    }
    if ((side > 0 && index < line) || (side < 0 && index > line)) return Fault::invalid_fill;
    return fault_of(in.value);
  }

  [[nodiscard]] STRAKE_HD Fault judge_order(Count line, Index slot, Loaded in) const {
    if (pattern.lines != nullptr && pattern.line_of(slot - 1) != line) {
      return pattern.line_of(slot - 1) < line ? Fault::ok : Fault::invalid_sorting;
    }
    if (in.previous < in.index && !pattern.is_padding(in.previous)) return Fault::ok;
    if (pattern.offsets.at != nullptr && slot == pattern.offsets.begin(line)) return Fault::ok;
    return in.previous == in.index ? Fault::duplicate_entry : Fault::invalid_sorting;
  }
};

/// Finds duplicates in unsorted storage, by a hash table of slots with linear probing. Of equal
/// entries the earliest stays in the table, and each other is recorded as a fault.
template <class I>
struct FindDuplicates {
  CheckedPattern<I> pattern;
  Index* table;  ///< Filled with kPadding at first, and larger than the number of entries.
  Count table_size;

  [[nodiscard]] STRAKE_HD bool prepare() const { return pattern.has_sound_offsets(); }
  STRAKE_HD void operator()(Count line, Index slot) const {
    const I index = pattern.indices[slot];
    if (pattern.is_padding(index)) return;
    const std::uint64_t hash = splitmix64(splitmix64(line) + static_cast<std::uint64_t>(index));
    for (Count at =
             static_cast<Count>((hash >> 32U) * static_cast<std::uint64_t>(table_size) >> 32U);
         ; at = at + 1 < table_size ? at + 1 : 0) {
      const Index other = atomic_cas(table + at, kPadding, slot);
      if (other == kPadding) return;
      if (pattern.indices[other] == index && is_on_line(other, line)) {
        return pattern.note(std::max(atomic_min(table + at, slot), slot), Fault::duplicate_entry);
      }
    }
  }

  [[nodiscard]] STRAKE_HD bool is_on_line(Index slot, Count line) const {
    if (pattern.offsets.at == nullptr) return pattern.line_of(slot) == line;
    return slot >= pattern.offsets.begin(line) && slot < pattern.offsets.begin(line + 1);
  }
};

/// Checks the values inside blocks. In a block that the diagonal crosses, a zero in the wrong
/// triangle is allowed, since the block must store something there.
template <class T>
struct CheckBlocks {
  CheckedPattern<Index> pattern;
  const T* values;
  bool lines_are_columns;
  int side;  ///< The sign that column − row may have; 0 for either.

  [[nodiscard]] STRAKE_HD bool prepare() const { return pattern.has_sound_offsets(); }
  STRAKE_HD void operator()(Count line, Index slot) const {
    const BlockShape block = pattern.block;
    const Count index = Count{pattern.indices[slot]} - pattern.base;
    const Count corner = (lines_are_columns ? line : index) * block.columns -
                         (lines_are_columns ? index : line) * block.rows;
    const bool is_outside = side * (corner + (side > 0 ? block.columns - 1 : 1 - block.rows)) < 0;
    for (Index place = 0; place < block.size(); ++place) {
      const T value = values[Count{slot} * block.size() + place];
      const bool is_misplaced =
          is_outside ||
          (side * (corner + block.column_at(place) - block.row_at(place)) < 0 && !is_zero(value));
      const Fault fault = is_misplaced ? Fault::invalid_fill : fault_of(value);
      if (fault != Fault::ok)
        return pattern.finding->note(Count{slot} * block.size() + place, fault);
    }
  }
};

/// Decodes the key of a finding into its line, index and slot.
template <class I>
struct LocateFault {
  CheckedPattern<I> pattern;

  STRAKE_HD void operator()(Count /*only*/) const {
    Finding& finding = *pattern.finding;
    const auto place = static_cast<Count>(finding.key / 8);
    if (!pattern.has_sound_offsets()) {
      finding.line = place;
      return;
    }
    finding.slot = pattern.width > 0
                       ? place % pattern.width * pattern.line_count + place / pattern.width
                       : place;
    const auto entry = static_cast<Index>(finding.slot / pattern.block.size());
    finding.line =
        pattern.offsets.at != nullptr ? pattern.offsets.line_of(entry) : pattern.line_of(entry);
    finding.index = Count{pattern.indices[entry]} - pattern.base;
  }
};

}  // namespace strake::detail
