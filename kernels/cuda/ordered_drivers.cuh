// The CUDA drivers for work with dependencies, such as a triangular solve. They are
// synchronisation-free: each is one launch with no barrier between levels, in which threads poll
// for the values that they need (see kernels/handover.hpp).
//
// Two rules prevent deadlock. Blocks take their tiles from an atomic counter, so the earliest
// unfinished tile is always running, whichever blocks are resident. And the lanes of a warp poll in
// one shared loop, since a lane may depend on another lane of its own warp.
#pragma once

#include "kernels/cuda/drivers.cuh"
#include "kernels/triangular/analysis.hpp"

namespace strake::detail::cuda {

/// Calls work(index of the tile's first thread) for each tile that this block claims. With
/// `ClaimsAhead`, the next tile is claimed while this one runs. The last claim of the launch resets
/// the counter to zero.
template <bool ClaimsAhead, class Work>
__device__ __forceinline__ void over_tiles(unsigned* counter, unsigned tiles, Work work) {
  __shared__ unsigned claimed[2];
  const auto claim = [&] { return atomicInc(counter, tiles + gridDim.x - 1); };
  unsigned next = threadIdx.x == 0 ? claim() : 0;
  for (int round = 0;; round ^= 1) {
    if (threadIdx.x == 0) claimed[round] = next;
    __syncthreads();
    const unsigned tile = claimed[round];
    if (tile >= tiles) return;
    if (ClaimsAhead && threadIdx.x == 0) next = claim();
    work(Count{tile} * kBlock);
    if constexpr (!ClaimsAhead) {
      __syncthreads();
      if (threadIdx.x == 0) next = claim();
    }
  }
}

/// Launches enough blocks to keep the next few levels loaded and waiting. More blocks would only
/// congest the cache with their polling.
template <auto Kernel, class K>
void launch_in_order(Device& device, const Levels& levels, int threads_each, const K& kernel) {
  // More levels in flight hide more of the time to load a row's entries, but add polling. The floor
  // is for triangles whose mean level is narrow, though some levels may be wide.
  constexpr Count kLevelsInFlight = 6;
  constexpr Count kFewestThreads = 1 << 15;
  const Count threads = Count{levels.size} * threads_each;
  const Count wanted = levels.count > 0
                           ? std::max(kLevelsInFlight * threads / levels.count, kFewestThreads)
                           : threads;
  launch<Kernel>(device, looping_blocks<Kernel>(device, std::min(wanted, threads), 0),
                 CudaDevice::from(device).scratch().arrivals, blocks_for(threads), levels.size,
                 kernel);
}

template <class K>
__global__ void __launch_bounds__(kBlock)
    ordered_kernel(const int* stop_flag, unsigned* counter, unsigned tiles, Index n, K kernel) {
  if (!begin_block(kernel, stop_flag)) return;
  over_tiles<false>(counter, tiles, [&](Count first) {
    const Count i = first + threadIdx.x;
    bool is_done = i >= n;
    auto state = kernel.begin(is_done ? 0 : static_cast<Index>(i));
    for (;; pause_for(kShortPause)) {
      is_done = is_done || kernel.advance(state);
      if (__all_sync(kAllLanes, is_done)) break;
    }
  });
}

/// FindLevels for the 32 consecutive rows of a warp. `turn` is a row's position in substitution
/// order. Rows that each depend on the previous one form a chain, whose levels come from one warp
/// scan instead of a round trip through memory for each row.
__device__ __forceinline__ void find_levels(const FindLevels& kernel, Index turn, Index n) {
  // A lane polls this many dependencies at once, trading registers for loads in flight.
  constexpr int kAhead = 4;
  const TrianglePattern& triangle = kernel.triangle;
  const Dependencies needs = turn < n ? triangle.dependencies(triangle.turn(turn)) : Dependencies{};
  const auto needed = [&](Index k) { return triangle.turn(triangle.column(needs, k)); };
  const int lane = lane_id();
  const bool is_linked = lane > 0 && needs.count > 0 && needed(needs.count - 1) == turn - 1;
  const unsigned up_to_own = kAllLanes >> (kWarpSize - 1 - lane);
  const int head = kWarpSize - 1 - __clz(~__ballot_sync(kAllLanes, is_linked) & up_to_own);
  const unsigned chain = up_to_own & (kAllLanes << head);
  Index count = needs.count;
  // The scan covers the dependencies inside the chain, so they need no polling.
  while (count > 0 && needed(count - 1) >= turn - (lane - head)) --count;

  // The dependencies are polled in batches that are aligned to the end of the list, so that the
  // nearest rows, which finish last, share one batch.
  Index left = (count + kAhead - 1) / kAhead;
  Index awaited[kAhead];
  Index found[kAhead];
  const auto load_next_batch = [&] {
#pragma unroll
    for (int a = 0; a < kAhead; ++a) {
      const Index k = count - left * kAhead + a;
      const bool exists = k >= 0 && k < count;
      awaited[a] = exists ? needed(k) : 0;
      found[a] = exists ? pending<Index>() : 0;
    }
  };
  load_next_batch();
  Index level = 0;
  for (unsigned published = 0;;) {
    const bool is_ready = (__ballot_sync(kAllLanes, left > 0) & chain) == 0;
    const unsigned ready = __ballot_sync(kAllLanes, is_ready);
    if (ready != published) {
#pragma unroll
      for (int distance = 1; distance < kWarpSize; distance *= 2) {
        const Index before = __shfl_up_sync(kAllLanes, level, distance);
        if (lane - distance >= head) level = ::max(level, before + distance);
      }
      if (is_ready && !has_lane(published, lane) && turn < n) publish(kernel.levels + turn, level);
      published = ready;
      if (ready == kAllLanes) break;
    }
    bool has_all = false;
    for (;; pause_for(kLongPause)) {
      // A pending level is −1, so the OR is negative if one is pending or no batch is left.
      Index signs = left - 1;
#pragma unroll
      for (int a = 0; a < kAhead; ++a) {
        if (found[a] < 0) found[a] = peek(kernel.levels + awaited[a]);
      }
#pragma unroll
      for (int a = 0; a < kAhead; ++a) signs |= found[a];
      has_all = signs >= 0;
      if (__any_sync(kAllLanes, has_all)) break;
    }
    if (!has_all) continue;
#pragma unroll
    for (int a = 0; a < kAhead; ++a) level = ::max(level, found[a] + 1);
    --left;
    load_next_batch();
  }
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
    level = ::max(level, __shfl_xor_sync(kAllLanes, level, distance));
  if (lane == 0) atomic_max(kernel.highest, level);
}

template <>
__global__ void __launch_bounds__(kBlock, kMostResidentBlocks)
    ordered_kernel(const int* stop_flag, unsigned* counter, unsigned tiles, Index n,
                   FindLevels kernel) {
  if (!begin_block(kernel, stop_flag)) return;
  over_tiles<false>(counter, tiles, [&](Count first) {
    find_levels(kernel, static_cast<Index>(first + threadIdx.x), n);
  });
}

template <class K>
void for_each_in_order(Device& device, const Levels& levels, const K& kernel) {
  launch_in_order<ordered_kernel<K>>(device, levels, 1, kernel);
}

template <class K>
__global__ void __launch_bounds__(kBlock)
    ordered_warp_kernel(const int* stop_flag, unsigned* counter, unsigned tiles, Index n,
                        K kernel) {
  if (!begin_block(kernel, stop_flag)) return;
  over_tiles<true>(counter, tiles, [&](Count first) {
    const Count i = (first + threadIdx.x) / kWarpSize;
    if (i < n) kernel(static_cast<Index>(i), Warp{});
  });
}

template <class K>
void for_each_warp_in_order(Device& device, const Levels& levels, const K& kernel) {
  launch_in_order<ordered_warp_kernel<K>>(device, levels, kWarpSize, kernel);
}

/// A lane's next few entries of a row, and the unknowns that they multiply as those are published.
/// Four at a time trade registers for loads in flight.
template <class T>
struct PendingEntries {
  static constexpr int kAhead = 4;
  Index columns[kAhead];
  T values[kAhead];
  T operands[kAhead];

  __device__ __forceinline__ void load(const CsrView<T>& strict, Index entry, Index end,
                                       int lanes) {
#pragma unroll
    for (int a = 0; a < kAhead; ++a) {
      const bool exists = entry + a * lanes < end;
      columns[a] = exists ? read_only(strict.columns + entry + a * lanes) : 0;
      values[a] = exists ? read_only(strict.values + entry + a * lanes) : T{};
      operands[a] = exists ? pending<T>() : T{};
    }
  }
  template <class K>
  __device__ __forceinline__ bool have_arrived(const K& kernel, int column) {
#pragma unroll
    for (int a = 0; a < kAhead; ++a) {
      if (is_pending(operands[a]))
        operands[a] = peek(kernel.known + kernel.place(columns[a], column));
    }
    bool all = true;
#pragma unroll
    for (int a = 0; a < kAhead; ++a) all = all && !is_pending(operands[a]);
    return all;
  }
};

/// Each row gets lanes_per_row · width adjacent threads, in which the right-hand side varies
/// fastest.
template <class K>
__device__ __forceinline__ void substitute_row(const K& kernel, Count thread, Index n) {
  using T = decltype(kernel.alpha);
  const int lanes = kernel.lanes_per_row;
  const int row_threads = lanes * kernel.width;
  const auto position = static_cast<Index>(thread >> (__ffs(row_threads) - 1));
  const int column = threadIdx.x & (kernel.width - 1);
  const int lane = (threadIdx.x & (row_threads - 1)) >> (__ffs(kernel.width) - 1);
  const unsigned row_mask = (kAllLanes >> (kWarpSize - row_threads)) << (lane_id() & -row_threads);
  const bool is_active = position < n && column < kernel.columns;
  bool must_finish = is_active && lane == 0;

  Index entry = 0;
  Index end = 0;
  if (is_active && kernel.known != nullptr) {
    entry = read_only(kernel.strict.offsets + position) + lane;
    end = read_only(kernel.strict.offsets + position + 1);
  }
  typename K::Loaded loaded{};
  if (must_finish) loaded = kernel.load(position, column);
  PendingEntries<T> next;
  next.load(kernel.strict, entry, end, lanes);
  T sum{};
  for (unsigned busy = kAllLanes; busy != 0;) {
    if (entry < end && next.have_arrived(kernel, column)) {
#pragma unroll
      for (int a = 0; a < next.kAhead; ++a) sum += next.values[a] * next.operands[a];
      entry += next.kAhead * lanes;
      if (entry < end) next.load(kernel.strict, entry, end, lanes);
    }
    busy = __ballot_sync(kAllLanes, entry < end);
    const bool finishes = must_finish && (busy & row_mask) == 0;
    if (!__any_sync(kAllLanes, finishes)) continue;
    T total = sum;
    for (int distance = row_threads / 2; distance >= kernel.width; distance /= 2)
      total += shuffle_down(total, distance);
    if (finishes) kernel(position, column, loaded, total);
    must_finish = must_finish && !finishes;
  }
}

/// The launch bounds ask for the most resident blocks at which ptxas spills no register.
template <class K>
__global__ void __launch_bounds__(kBlock, sizeof(K::alpha) > 8 ? 2 : 4)
    substitution_kernel(const int* stop_flag, unsigned* counter, unsigned tiles, Index n,
                        K kernel) {
  if (!begin_block(kernel, stop_flag)) return;
  over_tiles<true>(counter, tiles,
                   [&](Count first) { substitute_row(kernel, first + threadIdx.x, n); });
}

template <class K>
void substitute(Device& device, const Levels& levels, const K& kernel) {
  launch_in_order<substitution_kernel<K>>(device, levels, kernel.lanes_per_row * kernel.width,
                                          kernel);
}

}  // namespace strake::detail::cuda

#define STRAKE_FOR_EACH_IN_ORDER(...) \
  template void for_each_in_order(Device&, const Levels&, const __VA_ARGS__&);
#define STRAKE_FOR_EACH_WARP_IN_ORDER(...) \
  template void for_each_warp_in_order(Device&, const Levels&, const __VA_ARGS__&);
#define STRAKE_SUBSTITUTE(...) template void substitute(Device&, const Levels&, const __VA_ARGS__&);
