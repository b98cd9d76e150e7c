// The pattern of a product of two sparse matrices. A group of lanes makes one row in its scratch
// memory, and takes a row that does not fit there in several windows of columns.
#pragma once

#include <cstdint>

#include "kernels/random.hpp"
#include "kernels/sparse/nodes.hpp"

namespace strake::detail {

/// Visits the column of each term in a row of left·right. A column may occur many times.
struct ProductTerms {
  CsrPattern left;
  CsrPattern right;
  const Index* wanted;  ///< Row offsets. A row that is empty there is skipped. It may be null.

  template <class Group, class Visit>
  STRAKE_HD void each_column(Index row, Group group, Visit visit) const {
    if (wanted != nullptr && wanted[row] == wanted[row + 1]) return;
    const Index end = left.offsets[row + 1];
    for (Index entry = left.offsets[row] + group.lane(); entry < end; entry += group.lanes()) {
      const Index inner = read_only(left.columns + entry);
      const Index last = read_only(right.offsets + inner + 1);
      for (Index term = read_only(right.offsets + inner); term < last; ++term)
        visit(read_only(right.columns + term));
    }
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

  /// `capacity` is a power of two, and more than the lanes.
  STRAKE_HD ColumnSet(Group group, Index capacity)
      : group_(group),
        capacity_(capacity),
        slots_(static_cast<Index*>(group.scratch)),
        list_(slots_ + capacity + capacity),
        size_(list_ + capacity) {
    group_.sync();
    for (Index slot = group_.lane(); slot < 2 * capacity; slot += group_.lanes())
      slots_[slot] = kFree;
    if (group_.lane() == 0) *size_ = 0;
    group_.sync();
  }

  STRAKE_HD void insert(Index column) {
    group_.lanes() == 1 ? insert_alone(column) : insert_with_others(column);
  }

  [[nodiscard]] STRAKE_HD Index size() const { return group_.peek(size_); }
  [[nodiscard]] STRAKE_HD bool has_overflowed() const { return size() > capacity_; }

  /// The mean column of a set that has overflowed, at which its window is halved.
  [[nodiscard]] STRAKE_HD Index middle() const {
    Count total = 0;
    for (Index k = group_.lane(); k < capacity_; k += group_.lanes()) total += list_[k];
    return static_cast<Index>(group_.sum(total) / capacity_);
  }

  STRAKE_HD void write_ascending(Index* columns) const {
    const Index count = size();
    for (Index k = group_.lane(); k < count; k += group_.lanes()) {
      const Index column = list_[k];
      Index below = 0;
      for (Index other = 0; other < count; ++other) below += list_[other] < column ? 1 : 0;
      columns[below] = column;
    }
  }

 private:
  STRAKE_HD void insert_with_others(Index column) {
    for (std::uint32_t probe = hash_column(column);; ++probe) {
      Index* slot = slots_ + (probe & (2 * capacity_ - 1));
      Index found = group_.peek(slot);
      if (found == column || has_overflowed()) return;
      if (found == kFree) found = group_.replace(slot, kFree, column);
      if (found == kFree) {
        const Index place = group_.increment(size_);
        if (place < capacity_) list_[place] = column;
      }
      if (found == kFree || found == column) return;
    }
  }

  /// It does not branch on whether the column is new, which a CPU could not predict.
  STRAKE_HD void insert_alone(Index column) {
    const Index count = *size_;
    if (count > capacity_) return;
    for (std::uint32_t probe = hash_column(column);; ++probe) {
      Index* slot = slots_ + (probe & (2 * capacity_ - 1));
      const Index found = *slot;
      if (std::min<std::uint32_t>(found ^ column, found ^ kFree) != 0) continue;
      *slot = column;
      list_[count] = column;  // If the list is full this hits the size, which is set next.
      *size_ = count + (found == kFree ? 1 : 0);
      return;
    }
  }

  Group group_;
  Index capacity_;
  Index* slots_;
  Index* list_;
  Index* size_;
};

/// It runs twice. With null `columns`, it counts each row's distinct columns into `offsets`, and
/// keeps those of a short row in `staged`. The second run lists all rows in `columns`, and has to
/// search only the long ones again.
template <class Terms>
struct DistinctColumns {
  Terms terms;
  Index column_count;
  Index capacity;
  Index spacing;  ///< Above 1, it samples one row in this many.
  Index stride;   ///< The greatest length of a short row.
  Index* staged;
  Index* offsets;
  Index* columns;

  static int scratch_bytes(Index capacity) { return (3 * capacity + 1) * 4; }

  template <class Group>
  STRAKE_HD void operator()(Index i, Group group) const {
    Index* out = staged + Count{i} * stride;
    Index limit = stride;
    if (columns != nullptr) {
      limit = offsets[i + 1] - offsets[i];
      if (limit <= stride) {
        for (Index k = group.lane(); k < limit; k += group.lanes())
          columns[offsets[i] + k] = out[k];
        return;
      }
      out = columns + offsets[i];
    }
    const Index row = spacing > 1 ? i * spacing + static_cast<Index>(splitmix64(i) % spacing) : i;
    const Index found = list(row, group, out, limit);
    if (columns == nullptr && group.lane() == 0) offsets[i] = found;
  }

  template <class Group>
  STRAKE_HD Index list(Index row, Group group, Index* out, Index limit) const {
    Index found = 0;
    for (Index first = 0, end = column_count; first < column_count;) {
      ColumnSet<Group> set(group, capacity);
      Index next = column_count;
      terms.each_column(row, group, [&](Index column) {
        if (column >= end) {
          next = std::min(next, column);
        } else if (column >= first) {
          set.insert(column);
        }
      });
      group.sync();
      if (set.has_overflowed()) {
        end = set.middle() + 1;
        continue;
      }
      if (found + set.size() <= limit) set.write_ascending(out + found);
      found += set.size();
      if (end == column_count) break;
      const Count width = end - first;
      first = -group.max(-next);
      end = static_cast<Index>(std::min<Count>(first + 2 * width, column_count));
    }
    return found;
  }
};

}  // namespace strake::detail
