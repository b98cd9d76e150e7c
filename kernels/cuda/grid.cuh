// Kernel launches, and reductions over a grid that add in a fixed order.
#pragma once

#include <algorithm>

#include "kernels/cuda/cuda_device.hpp"
#include "kernels/kernel.hpp"

namespace strake::detail::cuda {

/// The threads in every block. 256 divides the thread capacity of a multiprocessor on every
/// architecture, so it allows full occupancy.
constexpr int kBlock = 256;
constexpr int kWarpsPerBlock = kBlock / kWarpSize;
constexpr unsigned kAllLanes = 0xffffffffU;
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
/// These architectures hold 2048 threads on a multiprocessor.
constexpr int kMostResidentBlocks = 8;
#else
constexpr int kMostResidentBlocks = 4;  // Every architecture holds 1024 threads.
#endif

__device__ __forceinline__ int lane_id() { return threadIdx.x % kWarpSize; }
__device__ __forceinline__ Count thread_id() { return Count{blockIdx.x} * kBlock + threadIdx.x; }
__device__ __forceinline__ Count thread_count() { return Count{gridDim.x} * kBlock; }

/// With programmatic dependent launch, a kernel's blocks are placed while its predecessor still
/// runs, which hides the latency of the launch. So every kernel must call this before it touches
/// memory. It waits until the predecessor has ended, and then lets the successor be placed.
__device__ __forceinline__ void await_predecessor() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/// Returns false if the block has nothing to do; see begin_kernel().
template <class K>
__device__ __forceinline__ bool begin_block(K& kernel, const int* stop_flag, int group = 0) {
  await_predecessor();
  return begin_kernel(kernel, stop_flag, group);
}

template <class... Parameters>
void launch_with_scratch(Device& device, void (*kernel)(Parameters...), dim3 grid, int shared_bytes,
                         std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {const_cast<void*>(static_cast<const void*>(&arguments))...};
  CudaDevice::from(device).launch(reinterpret_cast<const void*>(kernel), grid, kBlock, shared_bytes,
                                  addresses);
}

template <auto Kernel, class... Args>
void launch(Device& device, dim3 grid, const Args&... args) {
  launch_with_scratch(device, Kernel, grid, 0, device.stop_flag(), args...);
}

inline unsigned blocks_for(Count threads) {
  return static_cast<unsigned>(std::max<Count>(1, ceil_div(threads, kBlock)));
}

/// The number of blocks for a grid-stride loop in which each block leaves `sums` partial totals. It
/// is at most the number that can be resident, since more would only add partial totals.
template <auto Kernel>
unsigned looping_blocks(Device& device, Count threads, int sums) {
  static const int per_multiprocessor = [] {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, Kernel, kBlock, 0),
          "sizing a grid");
    return blocks;
  }();
  const int most = std::min(per_multiprocessor * CudaDevice::from(device).multiprocessors(),
                            ReductionScratch::kPartials / std::max(sums, 1));
  return std::min<unsigned>(blocks_for(threads), most);
}

/// __shfl_down_sync for a value of any size.
template <class V>
__device__ __forceinline__ V shuffle_down(V value, int distance) {
  std::array<unsigned, sizeof(V) / sizeof(unsigned)> words;
  memcpy(words.data(), &value, sizeof(V));
#pragma unroll
  for (unsigned& word : words) word = __shfl_down_sync(kAllLanes, word, distance);
  memcpy(&value, words.data(), sizeof(V));
  return value;
}

/// Sums over each group of `width` adjacent lanes. The group's first lane gets the total.
template <class V>
__device__ __forceinline__ V sum_lanes(V value, int width) {
  for (int distance = width / 2; distance > 0; distance /= 2) {
    value += shuffle_down(value, distance);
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

/// Returns true in the last of `blocks` to arrive, which then sees the others' earlier writes. The
/// counter wraps back to zero. One acquire-release atomic is cheaper than fences around a relaxed
/// one.
__device__ __forceinline__ bool arrive(unsigned* counter, unsigned blocks) {
  unsigned before = 0;
  asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(counter), "r"(blocks - 1)
               : "memory");
  return before == blocks - 1;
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
        is_last = arrive(scratch.arrivals + blockIdx.y, blocks);
      }
      __syncthreads();
      if (!is_last) return;
      sums = {};
#pragma unroll(N > 4 ? 1 : 4)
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
