// The pattern of a product of two sparse matrices. A group of lanes makes one row in its scratch
// memory, and takes a row that does not fit there in several windows of columns.
#pragma once

#include <cstdint>
#include <limits>

#include "kernels/random.hpp"
#include "kernels/sparse/nodes.hpp"

namespace strake::detail {

/// Consecutive places in an array.
struct Run {
  Index begin = 0;
  Index end = 0;
};

/// The columns of the terms in a row of left·right. A column may occur many times.
struct ProductTerms {
  CsrPattern left;
  CsrPattern right;
  const Index* wanted;  ///< Row offsets. A row that is empty there is skipped. It may be null.

  [[nodiscard]] STRAKE_HD Run entries_of(Index row) const {
    if (wanted != nullptr && wanted[row] == wanted[row + 1]) return {};
    return {left.offsets[row], left.offsets[row + 1]};
  }
  [[nodiscard]] STRAKE_HD Run terms_of(Index /*row*/, Index entry) const {
    const Index inner = read_only(left.columns + entry);
    return {read_only(right.offsets + inner), read_only(right.offsets + inner + 1)};
  }
  /// A negative column stands for none.
  [[nodiscard]] STRAKE_HD Index column_of(Index term) const {
    return read_only(right.columns + term);
  }
};

/// Fibonacci hashing: the top 12 bits of the column times 2³² divided by the golden ratio.
STRAKE_HD std::uint32_t hash_column(Index column) {
  constexpr std::uint32_t kGoldenRatio = 0x9e3779b1U;
  return static_cast<std::uint32_t>(column) * kGoldenRatio >> 20U;
}

/// A set of columns in scratch memory: a hash table with linear probing, and a list of its keys.
template <class Group>
class ColumnSet {
 public:
  static constexpr Index kFree = -1;
  /// The list is padded to a multiple of this, so that one load takes as many keys.
  static constexpr Index kKeysAtOnce = 4;

  static int scratch_bytes(Index capacity) { return (3 * capacity + kKeysAtOnce) * 4; }

  /// `capacity` is a power of two, from kKeysAtOnce on.
  STRAKE_HD ColumnSet(Group group, Index capacity)
      : group_(group),
        capacity_(capacity),
        slots_(static_cast<Index*>(group.scratch)),
        list_(slots_ + capacity + capacity) {
    group_.sync();
    for (Index slot = group_.lane(); slot < 2 * capacity; slot += group_.lanes())
      slots_[slot] = kFree;
    group_.sync();
  }

  STRAKE_HD void insert(Index column) {
    if (size_ > capacity_) return;
    Group::lanes() == 1 ? insert_alone(column) : insert_with_others(column);
  }

  /// Ends the insertions, and lists the keys that fit.
  STRAKE_HD void close() {
    if constexpr (Group::lanes() > 1) {
      Index own = 0;
      for (Index slot = group_.lane(); slot < 2 * capacity_; slot += group_.lanes())
        own += slots_[slot] != kFree ? 1 : 0;
      Index place = group_.sum_before(own);
      size_ = group_.from(group_.lanes() - 1, place + own);
      for (Index slot = group_.lane(); slot < 2 * capacity_; slot += group_.lanes()) {
        if (slots_[slot] != kFree && place < capacity_) list_[place++] = slots_[slot];
      }
    }
    for (Index k = group_.lane(); k < kKeysAtOnce; k += group_.lanes())
      list_[std::min(size_, capacity_) + k] = std::numeric_limits<Index>::max();
    group_.sync();
  }

  [[nodiscard]] STRAKE_HD Index size() const { return size_; }
  [[nodiscard]] STRAKE_HD bool has_overflowed() const { return size_ > capacity_; }

  /// The mean column of a set that has overflowed, at which its window is halved.
  [[nodiscard]] STRAKE_HD Index middle() const {
    Count total = 0;
    for (Index k = group_.lane(); k < std::min(size_, capacity_); k += group_.lanes())
      total += list_[k];
    return static_cast<Index>(group_.sum(total) / capacity_);
  }

  STRAKE_HD void write_ascending(Index* columns) const {
    const auto* list = static_cast<const Index*>(__builtin_assume_aligned(list_, 4 * kKeysAtOnce));
    for (Index k = group_.lane(); k < size_; k += group_.lanes()) {
      const Index column = list[k];
      Index below = 0;
      for (Index other = 0; other < size_; other += kKeysAtOnce) {
        for (Index a = 0; a < kKeysAtOnce; ++a) below += list[other + a] < column ? 1 : 0;
      }
      columns[below] = column;
    }
  }

 private:
  /// Most columns are there already, and looking first is faster than an atomic for each.
  STRAKE_HD void insert_with_others(Index column) {
    const std::uint32_t first = hash_column(column);
    for (std::uint32_t probe = first; probe < first + 2 * capacity_; ++probe) {
      Index* slot = slots_ + (probe & (2 * capacity_ - 1));
      Index found = group_.peek(slot);
      if (found == kFree) found = group_.replace(slot, kFree, column);
      if (found == kFree || found == column) return;
    }
    size_ = 2 * capacity_;
  }

  /// It does not branch on whether the column is new, which a CPU could not predict.
  STRAKE_HD void insert_alone(Index column) {
    for (std::uint32_t probe = hash_column(column);; ++probe) {
      Index* slot = slots_ + (probe & (2 * capacity_ - 1));
      const Index found = *slot;
      if (std::min<std::uint32_t>(found ^ column, found ^ kFree) != 0) continue;
      *slot = column;
      list_[size_] = column;
      size_ += found == kFree ? 1 : 0;
      return;
    }
  }

  Group group_;
  Index capacity_;
  Index* slots_;
  Index* list_;
  Index size_ = 0;  ///< Among several lanes, it shows only a full table until close().
};

/// It runs twice. With null `columns`, it counts each row's distinct columns into `offsets`, and
/// keeps those of a short row in `staged`. The second run lists all rows in `columns`, and has to
/// search only the long ones again.
template <class Terms>
struct DistinctColumns {
  static constexpr bool kIsInLockstep = true;
  static constexpr int kTermsAtOnce = 4;
  Terms terms;
  Index column_count;
  Index capacity;
  int lanes_per_entry;  ///< A power of two. So many lanes share the terms of one entry.
  Index spacing;        ///< Above 1, it samples one row in this many.
  Index stride;         ///< The greatest length of a short row.
  Index* staged;
  Index* offsets;
  Index* columns;

  template <class Group>
  STRAKE_HD void operator()(Index i, Group group) const {
    Index* out = staged + Count{i} * stride;
    Index limit = stride;
    bool must_search = true;
    if (columns != nullptr) {
      limit = offsets[i + 1] - offsets[i];
      must_search = limit > stride;
      for (Index k = group.lane(); k < limit && !must_search; k += group.lanes())
        columns[offsets[i] + k] = out[k];
      out = columns + offsets[i];
    }
    const Index row = spacing > 1 ? i * spacing + static_cast<Index>(splitmix64(i) % spacing) : i;
    const Index found = list(row, must_search, group, out, limit);
    if (columns == nullptr && group.lane() == 0) offsets[i] = found;
  }

  template <class Group>
  STRAKE_HD Index list(Index row, bool is_open, Group group, Index* out, Index limit) const {
    Index found = 0;
    for (Run window{0, column_count}; group.any_in_warp(is_open);) {
      ColumnSet<Group> set(group, capacity);
      Index next = column_count;
      each_column(row, is_open ? terms.entries_of(row) : Run{}, group, [&](Index column) {
        if (column >= window.end) {
          next = std::min(next, column);
        } else if (column >= window.begin) {
          set.insert(column);
        }
      });
      set.close();
      if (!set.has_overflowed()) {
        if (found + set.size() <= limit) set.write_ascending(out + found);
        found += set.size();
        is_open = is_open && window.end < column_count;
      }
      if (!group.any_in_warp(is_open)) break;
      const Index middle = set.middle();
      next = -group.max(-next);
      const Count end = next + 2 * Count{window.end - window.begin};
      window = set.has_overflowed()
                   ? Run{window.begin, middle + 1}
                   : Run{next, static_cast<Index>(std::min<Count>(end, column_count))};
    }
    return found;
  }

  template <class Group, class Visit>
  STRAKE_HD void each_column(Index row, Run entries, Group group, Visit visit) const {
    if constexpr (Group::kIsOnGpu) {
      each_column_in_lanes(row, entries, group, visit);
    } else {
      for (Index entry = entries.begin; entry < entries.end; ++entry) {
        const Run run = terms.terms_of(row, entry);
        for (Index term = run.begin; term < run.end; ++term) visit(terms.column_of(term));
      }
    }
  }

  /// A lane loads a few terms at once, and then looks up its next entry while it visits them.
  template <class Group, class Visit>
  STRAKE_HD void each_column_in_lanes(Index row, Run entries, Group group, Visit visit) const {
    const int sharing = std::min(lanes_per_entry, group.lanes());
    const int shift = count_bits(sharing - 1);
    Index entry = entries.begin + (group.lane() >> shift);
    const auto own_terms = [&] {
      const Run run = entry < entries.end ? terms.terms_of(row, entry) : Run{};
      return Run{run.begin + (group.lane() & (sharing - 1)), run.end};
    };
    for (Run run = own_terms(); group.any_in_warp(entry < entries.end);) {
      std::array<Index, kTermsAtOnce> found;
      for (Index& column : found) {
        column = run.begin < run.end ? terms.column_of(run.begin) : -1;
        run.begin += sharing;
      }
      if (run.begin >= run.end && entry < entries.end) {
        entry += group.lanes() >> shift;
        run = own_terms();
      }
      STRAKE_UNROLL
      for (const Index column : found) {
        visit(column);
        group.sync();
      }
    }
  }
};

}  // namespace strake::detail
