// The CUDA drivers for kernels over a matrix's rows, one for each storage format.
#pragma once

#include "kernels/cuda/drivers.hpp"
#include "kernels/cuda/grid.cuh"
#include "kernels/sparse/views.hpp"

namespace strake::detail::cuda {

/// One lane's share of the entries [begin, end), which `lanes` lanes take in turn.
template <class T, class K>
__device__ __forceinline__ typename K::Sum sum_entries(const CsrView<T>& csr, const K& kernel,
                                                       Index begin, Index end, int lanes) {
  constexpr int kAhead = 4;
  typename K::Sum sum{};
  for (Index entry = begin; entry < end; entry += kAhead * lanes) {
    T values[kAhead]{};
    T operands[kAhead]{};
#pragma unroll
    for (int a = 0; a < kAhead; ++a) {
      if (entry + a * lanes < end) {
        values[a] = csr.values[entry + a * lanes];
        operands[a] = kernel.x[csr.columns[entry + a * lanes]];
      }
    }
#pragma unroll
    for (int a = 0; a < kAhead; ++a) sum += K::term(values[a], operands[a]);
  }
  return sum;
}

template <class T, class K>
__global__ void __launch_bounds__(kBlock)
    chunk_kernel(const int* gate, BalancedView<T> matrix, K kernel) {
  const Count c = thread_id() / kWarpSize;
  if (!begin_kernel(kernel, gate) || c >= matrix.chunk_count) return;
  const Chunk chunk = matrix.chunks[c];
  const auto sum = sum_lanes(
      sum_entries(matrix.csr, kernel, chunk.begin + lane_id(), chunk.end, kWarpSize), kWarpSize);
  if (lane_id() == 0) static_cast<typename K::Sum*>(matrix.chunk_sums)[c] = sum;
}

template <class T, class K>
__global__ void __launch_bounds__(kBlock)
    csr_kernel(const int* gate, BalancedView<T> matrix, K kernel, ReductionScratch scratch) {
  if (!begin_kernel(kernel, gate)) return;
  const auto* chunk_sums = static_cast<const typename K::Sum*>(matrix.chunk_sums);
  const int lanes = matrix.lanes_per_row;
  const int shift = __ffs(lanes) - 1;
  const int lane = threadIdx.x & (lanes - 1);
  const Count threads = Count{matrix.csr.rows} << shift;
  Sums<K::kSums> sums{};
  for (Count thread = thread_id(); thread - lane_id() < threads; thread += thread_count()) {
    const Count row = thread >> shift;
    typename K::Sum sum{};
    if (thread < threads) {
      const Index begin = matrix.csr.offsets[row];
      const Index end = matrix.csr.offsets[row + 1];
      if (end - begin <= matrix.long_row) {
        sum = sum_entries(matrix.csr, kernel, begin + lane, end, lanes);
      } else {
        const Index last = matrix.chunk_offsets[row + 1];
#pragma unroll 8
        for (Index c = matrix.chunk_offsets[row] + lane; c < last; c += lanes) sum += chunk_sums[c];
      }
    }
    sum = sum_lanes(sum, lanes);
    if (thread < threads && lane == 0) kernel(matrix.csr.row_id(row), sum, sums);
  }
  sum_grid(kernel, sums, scratch, nullptr);
}

template <class T, class K>
void run_rows(Device& device, const BalancedView<T>& matrix, const K& kernel) {
  if (matrix.chunk_count > 0) {
    launch<chunk_kernel<T, K>>(device, blocks_for(Count{matrix.chunk_count} * kWarpSize), matrix,
                               kernel);
  }
  const Count threads = Count{matrix.csr.rows} * matrix.lanes_per_row;
  launch<csr_kernel<T, K>>(device, resident_blocks<csr_kernel<T, K>>(device, threads), matrix,
                           kernel, CudaDevice::from(device).scratch());
}

/// Lane j gets the slice's step `first` + j, or an empty one.
template <class T>
__device__ __forceinline__ Step load_steps(const PackedView<T>& matrix, const Slice& slice,
                                           int first) {
  const int step = first + lane_id();
  return step < slice.steps ? matrix.steps[slice.first_step + step] : Step{};
}

template <class T>
__device__ __forceinline__ Slice load_slice(const PackedView<T>& matrix, Index slice) {
  return slice < matrix.slice_count ? matrix.slices[slice] : Slice{};
}

/// This lane's row of a slice. `held` is the lane's share of the first 32 steps.
template <SliceKind Kind, class T, class K>
__device__ __forceinline__ typename K::Sum sum_slice(const PackedView<T>& matrix,
                                                     const Slice& slice, Step held, Index row,
                                                     const K& kernel) {
  constexpr int kAhead = sizeof(T) > 8 ? 4 : 8;
  const T* values = matrix.values + slice.first_value;
  const Index* words = matrix.words + slice.first_word;
  typename K::Sum sum{};
  Index entry = 0;
  for (int first = 0; first < slice.steps; first += kAhead) {
    if (first > 0 && first % kWarpSize == 0) held = load_steps(matrix, slice, first);
    T loaded[kAhead]{};
    T operands[kAhead]{};
#pragma unroll
    for (int a = 0; a < kAhead; ++a) {
      const std::uint32_t lanes = __shfl_sync(kAllLanes, held.lanes, first + a);
      const Index base = __shfl_sync(kAllLanes, held.base, first + a);
      const Index mine = entry + lanes_before(lanes, lane_id());
      entry += count_bits(lanes);
      if (has_lane(lanes, lane_id())) {
        loaded[a] = values[mine];
        operands[a] = kernel.x[packed_column<Kind>(words, base, row, mine)];
      }
    }
#pragma unroll
    for (int a = 0; a < kAhead; ++a) sum += K::term(loaded[a], operands[a]);
  }
  return sum;
}

template <class T, class K>
__global__ void __launch_bounds__(kBlock, 4)
    packed_kernel(const int* gate, PackedView<T> matrix, K kernel, ReductionScratch scratch) {
  const auto stride = static_cast<Index>(gridDim.x * kWarpsPerBlock);
  auto s = static_cast<Index>(thread_id() / kWarpSize);
  // A slice leads to its steps and those to its values. Fetching the first two links for later
  // slices leaves one memory latency a slice instead of three.
  Slice slice = load_slice(matrix, s);
  Slice next = load_slice(matrix, s + stride);
  if (!begin_kernel(kernel, gate)) return;
  Step held = load_steps(matrix, slice, 0);
  Sums<K::kSums> sums{};
  for (; s < matrix.slice_count; s += stride) {
    const Slice after_next = load_slice(matrix, s + 2 * stride);
    const Step next_held = load_steps(matrix, next, 0);
    const Index row = s * kWarpSize + lane_id();
    typename K::Sum sum;
    if (slice.kind == SliceKind::diagonal) {
      sum = sum_slice<SliceKind::diagonal>(matrix, slice, held, row, kernel);
    } else if (slice.kind == SliceKind::narrow) {
      sum = sum_slice<SliceKind::narrow>(matrix, slice, held, row, kernel);
    } else {
      sum = sum_slice<SliceKind::wide>(matrix, slice, held, row, kernel);
    }
    if (row < matrix.rows) kernel(row, sum, sums);
    slice = next;
    next = after_next;
    held = next_held;
  }
  sum_grid(kernel, sums, scratch, nullptr);
}

template <class T, class K>
void run_rows(Device& device, const PackedView<T>& matrix, const K& kernel) {
  launch<packed_kernel<T, K>>(device, resident_blocks<packed_kernel<T, K>>(device, matrix.rows),
                              matrix, kernel, CudaDevice::from(device).scratch());
}

template <class Storage, class K>
void for_each_row(Device& device, const Storage& matrix, const K& kernel) {
  run_rows(device, matrix, kernel);
}

}  // namespace strake::detail::cuda

#define STRAKE_FOR_EACH_ROW(...)                                                \
  template void for_each_row(Device&, const BalancedView<__VA_ARGS__::Scalar>&, \
                             const __VA_ARGS__&);                               \
  template void for_each_row(Device&, const PackedView<__VA_ARGS__::Scalar>&, const __VA_ARGS__&);
