// Kernels that select some of a matrix's entries and number them. Every 32 entries share a bit mask
// and a prefix count, which takes a quarter of a byte for each entry.
#pragma once

#include <cstdint>

#include "kernels/sparse/views.hpp"

namespace strake::detail {

struct SelectionView {
  const std::uint32_t* masks;
  const Index* before_mask;

  [[nodiscard]] STRAKE_HD bool has(Index entry) const {
    return has_lane(masks[entry / 32], entry % 32);
  }
  /// How many are selected before `entry`, which may be the end.
  [[nodiscard]] STRAKE_HD Index before(Index entry) const {
    return before_mask[entry / 32] + lanes_before(masks[entry / 32], entry % 32);
  }
};

template <class Test>
struct MarkEntries {
  Test test;
  std::uint8_t* marks;

  STRAKE_HD void operator()(Index row, Index entry) const {
    marks[entry] = test(row, entry) ? 1 : 0;
  }
};

/// Packs 32 one-byte marks into a bit mask. Eight are read as one word, and a multiplication
/// gathers their low bits in its top byte.
struct PackMarks {
  const std::uint64_t* marks;
  std::uint32_t* masks;
  Index* counts;

  STRAKE_HD void operator()(Count i) const {
    constexpr std::uint64_t kLowBitsToTopByte = 0x0102040810204080U;
    std::uint32_t mask = 0;
    for (int word = 0; word < 4; ++word) {
      mask |= static_cast<std::uint32_t>(marks[4 * i + word] * kLowBitsToTopByte >> 56U)
              << (8 * word);
    }
    masks[i] = mask;
    counts[i] = count_bits(mask);
  }
};

struct SelectedOffsets {
  const Index* offsets;
  SelectionView selected;
  Index* selected_offsets;

  STRAKE_HD void operator()(Count row) const {
    selected_offsets[row] = selected.before(offsets[row]);
  }
};

}  // namespace strake::detail
