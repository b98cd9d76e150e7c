// Launching a grid, and summing over it in a fixed order.
#pragma once

#include <algorithm>

#include "kernels/cuda/cuda_device.hpp"
#include "kernels/kernel.hpp"

namespace strake::detail::cuda {

constexpr int kBlock = 256;
constexpr int kWarpsPerBlock = kBlock / kWarpSize;
constexpr unsigned kAllLanes = 0xffffffffU;

__device__ __forceinline__ int lane_id() { return threadIdx.x % kWarpSize; }
__device__ __forceinline__ Count thread_id() { return Count{blockIdx.x} * kBlock + threadIdx.x; }
__device__ __forceinline__ Count thread_count() { return Count{gridDim.x} * kBlock; }

template <auto Kernel, class... Args>
void launch(Device& device, dim3 grid, const Args&... args) {
  Kernel<<<grid, kBlock, 0, CudaDevice::from(device).stream()>>>(device.gate(), args...);
  check(cudaGetLastError(), "launching a kernel");
}

inline unsigned blocks_for(Count threads) {
  return static_cast<unsigned>(std::max<Count>(1, ceil_div(threads, kBlock)));
}

/// The blocks of a grid that loops over its work: at most as many as run at once.
template <auto Kernel>
unsigned resident_blocks(Device& device, Count threads) {
  static const int per_multiprocessor = [] {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, Kernel, kBlock, 0),
          "sizing a grid");
    return blocks;
  }();
  return std::min<unsigned>(blocks_for(threads),
                            per_multiprocessor * CudaDevice::from(device).multiprocessors());
}

/// Sums over each run of `width` lanes; the run's first lane gets the total.
template <class V>
__device__ __forceinline__ V sum_lanes(V value, int width) {
  for (int distance = width / 2; distance > 0; distance /= 2) {
    if constexpr (kIsComplex<V>) {
      value.re += __shfl_down_sync(kAllLanes, value.re, distance);
      value.im += __shfl_down_sync(kAllLanes, value.im, distance);
    } else {
      value += __shfl_down_sync(kAllLanes, value, distance);
    }
  }
  return value;
}

/// Thread 0 gets the block's totals.
template <int N>
__device__ __forceinline__ void sum_block(Sums<N>& sums) {
  __shared__ double of_warp[N][kWarpsPerBlock];
#pragma unroll
  for (int s = 0; s < N; ++s) {
    const double total = sum_lanes(sums[s], kWarpSize);
    if (lane_id() == 0) of_warp[s][threadIdx.x / kWarpSize] = total;
  }
  __syncthreads();
  if (threadIdx.x >= kWarpSize) return;
#pragma unroll
  for (int s = 0; s < N; ++s) {
    sums[s] = sum_lanes(of_warp[s][threadIdx.x % kWarpsPerBlock], kWarpsPerBlock);
  }
}

/// Ends a reduction. The last block to arrive adds all blocks' totals in the order of their
/// indices, so the bits do not depend on which one it is.
template <class K>
__device__ __forceinline__ void sum_grid(const K& kernel, Sums<K::kSums> sums,
                                         ReductionScratch scratch, double* out) {
  constexpr int N = K::kSums;
  if constexpr (N > 0) {
    __shared__ bool is_last;
    const unsigned blocks = gridDim.x;
    double* partials = scratch.partials + blockIdx.y * blocks * N;
    sum_block<N>(sums);
    if (blocks > 1) {
      if (threadIdx.x == 0) {
#pragma unroll
        for (int s = 0; s < N; ++s) partials[s * blocks + blockIdx.x] = sums[s];
        __threadfence();
        is_last = atomicInc(scratch.arrivals + blockIdx.y, blocks - 1) == blocks - 1;
        if (is_last) __threadfence();
      }
      __syncthreads();
      if (!is_last) return;
      sums = {};
      for (unsigned block = threadIdx.x; block < blocks; block += kBlock) {
#pragma unroll
        for (int s = 0; s < N; ++s) sums[s] += __ldcg(partials + s * blocks + block);
      }
      sum_block<N>(sums);
    }
    if (threadIdx.x == 0) deliver(kernel, sums, out, blockIdx.y);
  }
}

}  // namespace strake::detail::cuda
