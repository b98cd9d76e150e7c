// The CUDA driver for kernels that find maxima.
#pragma once

#include "kernels/atomic.hpp"
#include "kernels/cuda/grid.cuh"
#include "kernels/maxima.hpp"

namespace strake::detail::cuda {

/// Non-negative doubles are ordered like their bit patterns, so an integer atomicMax combines them.
template <class K>
__global__ void __launch_bounds__(kBlock)
    maxima_kernel(const int* stop_flag, Count n, K kernel, double* out) {
  if (!begin_block(kernel, stop_flag)) return;
  Maxima<K::kMaxima> most{};
#pragma unroll 4
  for (Count i = thread_id(); i < n; i += thread_count()) kernel(i, most);
#pragma unroll
  for (int m = 0; m < K::kMaxima; ++m) {
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
      most[m] = fmax(most[m], shuffle_down(most[m], distance));
    if (lane_id() == 0 && most[m] > 0) {
      atomicMax(reinterpret_cast<Bits64*>(out + m),
                static_cast<Bits64>(__double_as_longlong(most[m])));
    }
  }
}

template <class K>
void find_maxima(Device& device, Count n, const K& kernel, double* out) {
  launch<maxima_kernel<K>>(device, looping_blocks<maxima_kernel<K>>(device, n, 1), n, kernel, out);
}

}  // namespace strake::detail::cuda

#define STRAKE_FIND_MAXIMA(...) \
  template void find_maxima(Device&, Count, const __VA_ARGS__&, double*);
