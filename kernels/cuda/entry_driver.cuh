// The CUDA driver for kernels over the entries of compressed rows or columns (lines). Each warp
// takes a tile of consecutive entries and finds the line of each, so the load is balanced whatever
// the lines' lengths.
#pragma once

#include "kernels/cuda/drivers.hpp"
#include "kernels/cuda/grid.cuh"

namespace strake::detail::cuda {

/// A tile is this many strips of 32 entries. More strips amortise the search for the tile's lines,
/// but cost each lane more registers.
constexpr int kStrips = 8;
constexpr int kTile = kStrips * kWarpSize;

/// Each half of a warp finds the line that holds its `entry`, by a 16-ary search of the offsets.
template <class I>
__device__ __forceinline__ Index find_line(const Offsets<I>& offsets, I origin, Index entry) {
  constexpr int kProbes = kWarpSize / 2;
  Index line = 0;
  for (Index span = offsets.lines; span > 1;) {
    span = (span + kProbes - 1) / kProbes;
    const Count probe = line + Count{lane_id() % kProbes} * span;
    const bool has_begun = probe < offsets.lines && read_only(offsets.at + probe) - origin <= entry;
    const unsigned votes = __ballot_sync(kAllLanes, has_begun) >> (lane_id() & kProbes) & 0xffffU;
    line += (count_bits(votes) - 1) * span;
  }
  return line;
}

/// Finds the line of every entry in the tile. Each line writes its number at its first entry in
/// shared memory, and every other entry takes the nearest such mark before it.
template <class I>
__device__ __forceinline__ void spread_lines(const Offsets<I>& offsets, I tile_start,
                                             Index first_line, Index last_line,
                                             Index (&lines)[kStrips]) {
  __shared__ Index all_marks[kBlock * kStrips];
  Index* marks = all_marks + threadIdx.x / kWarpSize * kTile;
#pragma unroll
  for (int s = 0; s < kStrips; ++s) marks[s * kWarpSize + lane_id()] = -1;
  __syncwarp();
  for (Index line = first_line + 1 + lane_id(); line <= last_line; line += kWarpSize) {
    const I begin = read_only(offsets.at + line);
    if (begin < read_only(offsets.at + line + 1)) marks[begin - tile_start] = line;
  }
  __syncwarp();
  Index carried = first_line;
#pragma unroll
  for (int s = 0; s < kStrips; ++s) {
    const Index mark = marks[s * kWarpSize + lane_id()];
    const unsigned marked = __ballot_sync(kAllLanes, mark >= 0) << (kWarpSize - 1 - lane_id());
    const Index nearest = __shfl_sync(kAllLanes, mark, lane_id() - __clz(marked));
    lines[s] = marked != 0 ? nearest : carried;
    carried = __shfl_sync(kAllLanes, lines[s], kWarpSize - 1);
  }
}

template <class K>
__device__ __forceinline__ auto load_if_ahead([[maybe_unused]] const K& kernel,
                                              [[maybe_unused]] Index entry) {
  if constexpr (LoadsAhead<K>) {
    return kernel.load(entry);
  } else {
    return false;
  }
}

template <class I, class K>
__global__ void __launch_bounds__(kBlock)
    entry_kernel(const int* stop_flag, Offsets<I> offsets, K kernel) {
  const Count tile = thread_id() / kWarpSize * kTile;
  if (!begin_block(kernel, stop_flag) || tile >= offsets.entries) return;
  const auto first = static_cast<Index>(tile);
  const Index last = ::min(first + kTile, offsets.entries) - 1;
  const Index own = first + lane_id();
  decltype(load_if_ahead(kernel, 0)) loaded[kStrips];
#pragma unroll
  for (int s = 0; s < kStrips; ++s) {
    if (own + s * kWarpSize <= last) loaded[s] = load_if_ahead(kernel, own + s * kWarpSize);
  }

  const I origin = offsets.at[0];
  const Index found = find_line(offsets, origin, lane_id() < kWarpSize / 2 ? first : last);
  const Index first_line = __shfl_sync(kAllLanes, found, 0);
  const Index last_line = __shfl_sync(kAllLanes, found, kWarpSize - 1);
  Index lines[kStrips];
  if (last_line - first_line <= 4 * kTile) {
    spread_lines<I>(offsets, origin + first, first_line, last_line, lines);
  } else {  // Most lines are empty, so a binary search is cheaper than visiting them.
#pragma unroll
    for (int s = 0; s < kStrips; ++s) {
      lines[s] = first_at_least(offsets.at, first_line, last_line + 1,
                                Count{origin} + own + s * kWarpSize + 1) -
                 1;
    }
  }

#pragma unroll
  for (int s = 0; s < kStrips; ++s) {
    if (own + s * kWarpSize > last) return;
    if constexpr (LoadsAhead<K>) {
      kernel(lines[s], own + s * kWarpSize, loaded[s]);
    } else {
      kernel(lines[s], own + s * kWarpSize);
    }
  }
}

template <class I, class K>
void for_each_entry(Device& device, const Offsets<I>& offsets, const K& kernel) {
  launch<entry_kernel<I, K>>(device, blocks_for(ceil_div(offsets.entries, kTile) * kWarpSize),
                             offsets, kernel);
}

}  // namespace strake::detail::cuda

#define STRAKE_FOR_EACH_ENTRY_OF(I, ...) \
  template void for_each_entry(Device&, const Offsets<I>&, const __VA_ARGS__&);
#define STRAKE_FOR_EACH_ENTRY(...) STRAKE_FOR_EACH_ENTRY_OF(Index, __VA_ARGS__)
#define STRAKE_SELECT(...) STRAKE_FOR_EACH_ENTRY(MarkEntries<__VA_ARGS__>)
