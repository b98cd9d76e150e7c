// Kernels that cut long rows into the chunks of a BalancedView.
#pragma once

#include <algorithm>

#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// Counts the rows with more than `long_row` entries, and the entries in them.
struct CountLongRows {
  static constexpr int kSums = 2;
  const Index* offsets;
  Index long_row;

  STRAKE_HD void operator()(Count row, Sums<kSums>& sums) const {
    const Index length = offsets[row + 1] - offsets[row];
    if (length <= long_row) return;
    sums[0] += 1;
    sums[1] += length;
  }
};

struct CountChunks {
  const Index* offsets;
  Index long_row;
  Index* counts;

  STRAKE_HD void operator()(Count row) const {
    // A chunk must be long enough to repay storing its sum and reading it again.
    constexpr Index kShortestChunk = 512;
    const Index length = offsets[row + 1] - offsets[row];
    // With more than about √length chunks, adding up their sums would take longer than one chunk.
    const auto most = static_cast<Count>(std::sqrt(static_cast<double>(length)) / 2) + 1;
    const auto chunks = static_cast<Index>(std::min(ceil_div(length, kShortestChunk), most));
    counts[row] = length > long_row ? chunks : 0;
  }
};

struct FillChunks {
  const Index* offsets;
  const Index* chunk_offsets;
  Chunk* chunks;

  STRAKE_HD void operator()(Count row) const {
    const Index first = chunk_offsets[row];
    const Index count = chunk_offsets[row + 1] - first;
    const Index begin = offsets[row];
    const Count length = offsets[row + 1] - begin;
    for (Index c = 0; c < count; ++c) {
      chunks[first + c] = {static_cast<Index>(row), begin + static_cast<Index>(length * c / count),
                           begin + static_cast<Index>(length * (c + 1) / count)};
    }
  }
};

/// The sum of the counts, which may not fit an Index.
struct SumCounts {
  static constexpr int kSums = 1;
  const Index* counts;

  [[nodiscard]] STRAKE_HD Index load(Count i) const { return counts[i]; }
  STRAKE_HD void operator()(Count /*i*/, Index count, Sums<kSums>& sums) const { sums[0] += count; }
};

}  // namespace strake::detail
