// The CUDA driver for kernels in which a group of lanes shares one row.
#pragma once

#include "kernels/cuda/drivers.hpp"
#include "kernels/cuda/grid.cuh"

namespace strake::detail::cuda {

/// The interface of cpu::Group, for adjacent lanes of a warp. The scratch is in shared memory.
template <int Lanes>
struct Group {
  void* scratch;

  __device__ static int lane() { return threadIdx.x % Lanes; }
  __device__ static constexpr int lanes() { return Lanes; }
  __device__ static void sync() {
    if constexpr (Lanes > 1) __syncwarp(members());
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

  __device__ static Index peek(const Index* place) {
    return *static_cast<const volatile Index*>(place);
  }
  __device__ static Index increment(Index* count) { return atomicAdd(count, 1); }
  __device__ static Index replace(Index* place, Index expected, Index value) {
    return atomicCAS(place, expected, value);
  }

 private:
  __device__ static unsigned members() {
    return kAllLanes >> (kWarpSize - Lanes) << (lane_id() & -Lanes);
  }
};

template <int Lanes, class K>
__global__ void __launch_bounds__(kBlock) group_kernel(Index n, int scratch_bytes, K kernel) {
  extern __shared__ uint4 shared[];
  const Count i = thread_id() / Lanes;
  void* scratch = reinterpret_cast<char*>(shared) + threadIdx.x / Lanes * scratch_bytes;
  if (i < n) kernel(static_cast<Index>(i), Group<Lanes>{scratch});
}

template <int Lanes, class K>
void launch_groups(Device& device, Index n, GroupShape shape, const K& kernel) {
  if constexpr (Lanes < kWarpSize) {
    if (shape.lanes > Lanes) return launch_groups<2 * Lanes>(device, n, shape, kernel);
  }
  group_kernel<Lanes><<<blocks_for(Count{n} * Lanes), kBlock, kBlock / Lanes * shape.scratch_bytes,
                        CudaDevice::from(device).stream()>>>(n, shape.scratch_bytes, kernel);
  check(cudaGetLastError(), "launching a kernel");
}

template <class K>
void for_each_group(Device& device, Index n, GroupShape shape, const K& kernel) {
  launch_groups<1>(device, n, shape, kernel);
}

}  // namespace strake::detail::cuda

#define STRAKE_FOR_EACH_GROUP(...) \
  template void for_each_group(Device&, Index, GroupShape, const __VA_ARGS__&);
