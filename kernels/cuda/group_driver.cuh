// The CUDA driver for kernels in which a group of lanes shares one row.
#pragma once

#include "kernels/cuda/drivers.hpp"
#include "kernels/cuda/grid.cuh"

namespace strake::detail::cuda {

/// The interface of cpu::Group, for adjacent lanes of a warp. The scratch is in shared memory.
template <int Lanes, bool InLockstep>
struct Group {
  static constexpr bool kIsOnGpu = true;
  void* scratch;

  __device__ static int lane() { return threadIdx.x % Lanes; }
  __device__ static constexpr int lanes() { return Lanes; }
  __device__ static void sync() {
    if constexpr (Lanes > 1 || InLockstep) __syncwarp(members());
  }

  template <class V>
  __device__ static V sum(V value) {
#pragma unroll
    for (int distance = Lanes / 2; distance > 0; distance /= 2)
      value += from(lane() ^ distance, value);
    return value;
  }
  template <class V>
  __device__ static V max(V value) {
#pragma unroll
    for (int distance = Lanes / 2; distance > 0; distance /= 2)
      value = std::max(value, from(lane() ^ distance, value));
    return value;
  }
  template <class V>
  __device__ static V from(int source, V value) {
    if constexpr (Lanes > 1) {
      std::array<unsigned, sizeof(V) / sizeof(unsigned)> words;
      memcpy(words.data(), &value, sizeof(V));
#pragma unroll
      for (unsigned& word : words) word = __shfl_sync(members(), word, source, Lanes);
      memcpy(&value, words.data(), sizeof(V));
    }
    return value;
  }

  __device__ static Index sum_before(Index value) {
    Index total = value;
#pragma unroll
    for (int distance = 1; distance < Lanes; distance *= 2) {
      const Index other = __shfl_up_sync(members(), total, distance, Lanes);
      if (lane() >= distance) total += other;
    }
    return total - value;
  }

  __device__ static bool any_in_warp(bool value) requires InLockstep {
    return __any_sync(kAllLanes, value) != 0;
  }
  __device__ static Index most_in_warp(Index value) requires InLockstep {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(kAllLanes, value);
#else
    return Group<kWarpSize, true>::max(value);
#endif
  }

  __device__ static Index peek(const Index* place) {
    return *static_cast<const volatile Index*>(place);
  }
  __device__ static Index replace(Index* place, Index expected, Index value) {
    return atomicCAS(place, expected, value);
  }

 private:
  __device__ static unsigned members() {
    return InLockstep ? kAllLanes : kAllLanes >> (kWarpSize - Lanes) << (lane_id() & -Lanes);
  }
};

template <int Lanes, class K>
__global__ void __launch_bounds__(kBlock) group_kernel(Index n, int scratch_bytes, K kernel) {
  extern __shared__ uint4 shared[];
  await_predecessor();
  const Count i = thread_id() / Lanes;
  void* scratch = reinterpret_cast<char*>(shared) + threadIdx.x / Lanes * scratch_bytes;
  if ((RunsInLockstep<K> ? i - lane_id() / Lanes : i) >= n) return;
  kernel(static_cast<Index>(i < n ? i : n - 1), Group<Lanes, RunsInLockstep<K>>{scratch});
}

template <int Lanes, class K>
void launch_groups(Device& device, Index n, GroupShape shape, const K& kernel) {
  if constexpr (Lanes < kWarpSize) {
    if (shape.lanes > Lanes) return launch_groups<2 * Lanes>(device, n, shape, kernel);
  }
  launch_with_scratch(device, group_kernel<Lanes, K>, blocks_for(Count{n} * Lanes),
                      kBlock / Lanes * shape.scratch_bytes, n, shape.scratch_bytes, kernel);
}

template <class K>
void for_each_group(Device& device, Index n, GroupShape shape, const K& kernel) {
  launch_groups<1>(device, n, shape, kernel);
}

}  // namespace strake::detail::cuda

#define STRAKE_FOR_EACH_GROUP(...) \
  template void for_each_group(Device&, Index, GroupShape, const __VA_ARGS__&);
