// The CUDA drivers that run a vector kernel on every column of a multivector in one launch. The
// kernel must have a load().
#pragma once

#include "kernels/cuda/drivers.cuh"

namespace strake::detail::cuda {

template <class K>
__global__ void __launch_bounds__(kBlock)
    each_column_kernel(const int* /*stop_flag*/, Count n,
                       const __grid_constant__ BatchedColumns<K> all) {
  constexpr int kElements = elements_per_thread<K>();
  const unsigned column = blockIdx.x % all.count;
  K kernel = all.columns[column];
  if (!begin_block(kernel, all.stop_flags[column])) return;
  run_elements<kElements>(kernel, Count{blockIdx.x / all.count} * kBlock * kElements + threadIdx.x,
                          n);
}

template <class K>
void for_each_column(Device& device, Count n, const BatchedColumns<K>& kernels) {
  launch<each_column_kernel<K>>(
      device, kernels.count * blocks_for(ceil_div(n, elements_per_thread<K>())), n, kernels);
}

template <class K>
__global__ void __launch_bounds__(kBlock)
    reduce_columns_kernel(const int* /*stop_flag*/, Count n,
                          const __grid_constant__ BatchedColumns<K> all, ReductionScratch scratch,
                          double* out) {
  constexpr int kElements = elements_per_thread<K>();
  K kernel = all.columns[blockIdx.y];
  if (!begin_block(kernel, all.stop_flags[blockIdx.y])) return;
  Sums<K::kSums> sums{};
  for (Count i = first_element<kElements>(); i < n; i += thread_count() * kElements)
    run_elements<kElements>(kernel, i, n, sums);
  sum_grid(kernel, sums, scratch, out);
}

template <class K>
void reduce_columns(Device& device, Count n, const BatchedColumns<K>& kernels, double* out) {
  // All columns' blocks must be resident at once, so that data they share is still in the cache.
  const unsigned blocks = looping_blocks<reduce_columns_kernel<K>>(
      device, kernels.count * ceil_div(n, elements_per_thread<K>()), K::kSums);
  launch<reduce_columns_kernel<K>>(device,
                                   dim3(std::max(blocks / kernels.count, 1U), kernels.count), n,
                                   kernels, CudaDevice::from(device).scratch(), out);
}

}  // namespace strake::detail::cuda

#define STRAKE_FOR_EACH_COLUMN(...) \
  template void for_each_column(Device&, Count, const BatchedColumns<__VA_ARGS__>&);
#define STRAKE_REDUCE_COLUMNS(...) \
  template void reduce_columns(Device&, Count, const BatchedColumns<__VA_ARGS__>&, double*);
