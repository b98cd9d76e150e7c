// Kernels that cut long rows into the chunks of a BalancedView, and join short ones into its tiles.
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

/// Counts the first few entries of every `stride`-th row, and those of them that would share a
/// cache line of x with an entry of the next row. The first such entry is taken for the diagonal,
/// and is not counted.
struct CountNearColumns {
  static constexpr int kSums = 2;
  CsrPattern csr;
  Index stride;

  STRAKE_HD void operator()(Count sample, Sums<kSums>& sums) const {
    constexpr Index kMostEntries = 8;
    constexpr Index kLine = 16;
    const Index* offsets = csr.offsets + sample * stride;
    const Index length = std::min(offsets[1] - offsets[0], Index{kMostEntries});
    Index near = 0;
    for (Index k = offsets[0]; k < offsets[0] + length; ++k) {
      const Index column = csr.columns[k];
      const Index next = first_at_least(csr.columns, offsets[1], offsets[2], column - kLine);
      near += next < offsets[2] && csr.columns[next] - kLine <= column ? 1 : 0;
    }
    sums[0] += std::max(length - 1, Index{0});
    sums[1] += std::max(near - 1, Index{0});
  }
};

/// Fills each tile as far as it can. That is sequential, so it starts afresh with each segment of
/// rows. If `tiles` is null, it only counts each segment's tiles.
struct JoinRowsIntoTiles {
  static constexpr Index kSegmentRows = 256;
  Offsets<> rows;
  Index long_row;  ///< At most a tile's entries.
  Index* tile_offsets;
  RowTile* tiles;

  STRAKE_HD void operator()(Count segment) const {
    const auto first = static_cast<Index>(segment * kSegmentRows);
    const Index last = first + std::min(Index{kSegmentRows}, rows.lines - first);
    Index count = tiles != nullptr ? tile_offsets[segment] : 0;
    RowTile tile{first, 0, read_only(rows.at + first), 0};
    const auto close = [&] {
      if (tile.rows == 0) return;
      if (tiles != nullptr) tiles[count] = tile;
      ++count;
      tile = {tile.first_row + tile.rows, 0, tile.first_entry + tile.entries, 0};
    };
    for (Index row = first; row < last; ++row) {
      const Index length = read_only(rows.at + row + 1) - tile.first_entry - tile.entries;
      if (length > long_row || tile.entries + length > RowTile::kMostEntries) close();
      ++tile.rows;
      tile.entries += length;
      if (length > long_row) close();
    }
    close();
    if (tiles == nullptr) tile_offsets[segment] = count;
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
