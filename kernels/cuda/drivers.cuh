// The CUDA drivers for kernels over a range, and the macros that instantiate them.
#pragma once

#include <cstdint>

#include "kernels/cuda/drivers.hpp"
#include "kernels/cuda/grid.cuh"

namespace strake::detail::cuda {

/// A thread takes enough elements to have about 64 bytes of loads in flight, which hides memory
/// latency. The cap of 4 limits its registers.
template <class K>
constexpr int elements_per_thread() {
  if constexpr (LoadsAhead<K>) {
    return std::clamp<int>(64 / sizeof(std::declval<K>().load(0)), 1, 4);
  } else {
    return 1;
  }
}

template <int Elements>
__device__ __forceinline__ Count first_element() {
  return Count{blockIdx.x} * kBlock * Elements + threadIdx.x;
}

/// Issues all loads before any store. The compiler cannot reorder them itself, since the arrays
/// might alias.
template <int Elements, class K, class... Totals>
__device__ __forceinline__ void run_elements(const K& kernel, Count first, Count n,
                                             Totals&... sums) {
  decltype(kernel.load(0)) loaded[Elements];
#pragma unroll
  for (int e = 0; e < Elements; ++e) {
    if (first + e * kBlock < n) loaded[e] = kernel.load(first + e * kBlock);
  }
#pragma unroll
  for (int e = 0; e < Elements; ++e) {
    if (first + e * kBlock < n) kernel(first + e * kBlock, loaded[e], sums...);
  }
}

template <class K>
__global__ void __launch_bounds__(kBlock) each_kernel(const int* stop_flag, Count n, K kernel) {
  if (!begin_block(kernel, stop_flag)) return;
  if constexpr (LoadsAhead<K>) {
    constexpr int kElements = elements_per_thread<K>();
    run_elements<kElements>(kernel, first_element<kElements>(), n);
  } else if (thread_id() < n) {
    kernel(thread_id());
  }
}

template <class K>
void for_each(Device& device, Count n, const K& kernel) {
  launch<each_kernel<K>>(device, blocks_for(ceil_div(n, elements_per_thread<K>())), n, kernel);
}

template <class K>
__global__ void __launch_bounds__(kBlock)
    reduce_kernel(const int* stop_flag, Count n, K kernel, ReductionScratch scratch, double* out) {
  if (!begin_block(kernel, stop_flag, blockIdx.y)) return;
  Sums<K::kSums> sums{};
  if constexpr (LoadsAhead<K>) {
    constexpr int kElements = elements_per_thread<K>();
    for (Count i = first_element<kElements>(); i < n; i += thread_count() * kElements) {
      run_elements<kElements>(kernel, i, n, sums);
    }
  } else {
    for (Count i = thread_id(); i < n; i += thread_count()) kernel(i, sums);
  }
  sum_grid(kernel, sums, scratch, out);
}

template <class K>
void reduce(Device& device, Count n, const K& kernel, double* out, int groups) {
  const unsigned blocks =
      groups > ReductionScratch::kGroups
          ? 1
          : looping_blocks<reduce_kernel<K>>(device, ceil_div(n, elements_per_thread<K>()),
                                             groups * K::kSums);
  launch<reduce_kernel<K>>(device, dim3(blocks, groups), n, kernel,
                           CudaDevice::from(device).scratch(), out);
}

/// The interface of cpu::Warp, with a thread for each lane.
struct Warp {
  template <class V>
  struct PerLane {
    V value;
    __device__ V& operator[](int /*lane*/) { return value; }
    __device__ const V& operator[](int /*lane*/) const { return value; }
  };

  template <class F>
  __device__ void each(F work) const {
    work(lane_id());
  }
  template <class F>
  __device__ void once(F work) const {
    if (lane_id() == 0) work();
  }
  __device__ void sync() const { __syncwarp(); }
  template <class F>
  __device__ Index min(F value) const {
    Index least = value(lane_id());
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(kAllLanes, least);
#else
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
      least = ::min(least, __shfl_xor_sync(kAllLanes, least, distance));
    }
    return least;
#endif
  }
  template <class F>
  __device__ std::uint32_t ballot(F test) const {
    return __ballot_sync(kAllLanes, test(lane_id()));
  }
};

template <class K>
__global__ void __launch_bounds__(kBlock) warp_kernel(const int* stop_flag, Count n, K kernel) {
  const Count warp = thread_id() / kWarpSize;
  if (begin_block(kernel, stop_flag) && warp < n) kernel(warp, Warp{});
}

template <class K>
void for_each_warp(Device& device, Count n, const K& kernel) {
  launch<warp_kernel<K>>(device, blocks_for(n * kWarpSize), n, kernel);
}

}  // namespace strake::detail::cuda

#define STRAKE_FOR_EACH(...) template void for_each(Device&, Count, const __VA_ARGS__&);
#define STRAKE_FOR_EACH_WARP(...) template void for_each_warp(Device&, Count, const __VA_ARGS__&);
#define STRAKE_REDUCE(...) template void reduce(Device&, Count, const __VA_ARGS__&, double*, int);
#define STRAKE_REDUCE_AND_FINISH(...) \
  STRAKE_REDUCE(__VA_ARGS__) STRAKE_FOR_EACH(FinishLater<__VA_ARGS__>)
/// These instantiate a kernel template under one of the macros above.
#define STRAKE_SINGLE_SCALARS(DRIVER, K) DRIVER(K<float>) DRIVER(K<Complex<float>>)
#define STRAKE_WIDE_SCALARS(DRIVER, K) DRIVER(K<double>) DRIVER(K<Complex<double>>)
#define STRAKE_ALL_SCALARS(DRIVER, K) \
  STRAKE_SINGLE_SCALARS(DRIVER, K) STRAKE_WIDE_SCALARS(DRIVER, K)
