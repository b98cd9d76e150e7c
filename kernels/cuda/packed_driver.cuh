// The CUDA driver for kernels over the rows of packed slices.
#pragma once

#include <bit>

#include "kernels/cuda/grid.cuh"
#include "kernels/sparse/multi_column.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail::cuda {

template <class K>
using Operand = decltype(operand_of(std::declval<K>(), 0));

/// The sum of this lane's row in a slice.
template <SliceKind Kind, class T, class K>
__device__ __forceinline__ typename K::Sum sum_slice(const PackedView<T>& matrix,
                                                     const Slice& slice, Index row,
                                                     const K& kernel) {
  // A lane loads four steps ahead to hide latency, or two where registers are scarce.
  constexpr bool kIsShortOfRegisters =
      sizeof(T) > 8 || (kIsMultiColumn<K> && Kind != SliceKind::diagonal);
  constexpr int kAhead = kIsShortOfRegisters ? 2 : 4;
  // With scattered columns the values are streamed, to leave the cache to x.
  constexpr Reuse kValueReuse = Kind == SliceKind::wide ? Reuse::none : Reuse::likely;
  const Step* steps = matrix.steps + slice.first_step;
  const std::uint32_t own_bit = 1U << lane_id();
  // Unsigned 32-bit offsets from the start of each array keep an address to one instruction.
  std::uint32_t entry = slice.first_value;
  const std::uint32_t to_index = first_index<Kind>(slice) - entry;
  typename K::Sum sum{};
#pragma unroll 1
  for (int first = 0; first < slice.steps; first += kAhead) {
    decltype(load_value(matrix.values)) values[kAhead]{};
    Operand<K> operands[kAhead]{};
#pragma unroll
    for (int a = 0; a < kAhead; ++a) {
      const Step step = first + a < slice.steps ? read_only(steps + first + a) : Step{};
      const std::uint32_t mine = entry + count_bits(step.lanes & (own_bit - 1));
      entry += count_bits(step.lanes);
      if ((step.lanes & own_bit) != 0) {
        values[a] = load_value<kValueReuse>(matrix.values + mine);
        operands[a] =
            operand_of(kernel, packed_column<Kind>(matrix.words, step.base, row, mine + to_index));
      }
    }
#pragma unroll
    for (int a = 0; a < kAhead; ++a) sum += K::term(factor_of(values[a]), operands[a]);
  }
  return sum;
}

template <class T, class K>
__device__ __forceinline__ void run_slice(const PackedView<T>& matrix, Index s, const K& kernel,
                                          Sums<K::kSums>& sums) {
  const Slice slice = read_only(matrix.slices + s);
  const Index row = s * kWarpSize + lane_id();
  typename K::Sum sum;
  if (slice.kind == SliceKind::diagonal) {
    sum = sum_slice<SliceKind::diagonal>(matrix, slice, row, kernel);
  } else if (slice.kind == SliceKind::narrow) {
    sum = sum_slice<SliceKind::narrow>(matrix, slice, row, kernel);
  } else {
    sum = sum_slice<SliceKind::wide>(matrix, slice, row, kernel);
  }
  if (row < matrix.rows) kernel(row, with_remainder(matrix, kernel, row, sum), sums);
}

/// Asks for a range in the L2 cache, but for a part of 16 bytes at its end.
template <class V>
__device__ __forceinline__ void prefetch([[maybe_unused]] const V* begin,
                                         [[maybe_unused]] const V* end) {
#if __CUDA_ARCH__ >= 900
  const std::size_t first = reinterpret_cast<std::size_t>(begin) & ~std::size_t{15};
  const auto bytes = static_cast<unsigned>(reinterpret_cast<std::size_t>(end) - first) & ~15U;
  if (bytes > 0)
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(bytes));
#endif
}

/// A warp with short rows waits for memory five times in a row: for its slice, its steps, twice for
/// values, and for the kernel's vectors. So one thread prefetches all of that for a later block.
template <class T, class K>
__device__ __forceinline__ void prefetch_block(const PackedView<T>& matrix, Index own,
                                               const K& kernel) {
  const Index s = own + matrix.prefetch_distance;
  if (s == own || s + kWarpsPerBlock >= matrix.slice_count) return;
  const Slice first = read_only(matrix.slices + s);
  const Slice end = read_only(matrix.slices + s + kWarpsPerBlock);
  const auto prefetch_rows = [&](const auto* vector) {
    if (vector != nullptr) prefetch(vector + s * kWarpSize, vector + s * kWarpSize + kBlock);
  };
  kernel.each_input(prefetch_rows);
  prefetch_rows(matrix.remainders);
  if (const Index later = s + matrix.prefetch_distance; later + kWarpsPerBlock < matrix.slice_count)
    prefetch(matrix.slices + later, matrix.slices + later + kWarpsPerBlock);
  prefetch(matrix.values + first.first_value, matrix.values + end.first_value);
  prefetch(matrix.steps + first.first_step, matrix.steps + end.first_step);
  prefetch(matrix.words + first.first_word, matrix.words + end.first_word);
}

/// A row kernel may name the vectors that it reads at its own row.
template <class K>
concept NamesInputs = K::kNamesInputs;

/// The resident blocks to ask for. The product is bound by memory latency unless nearly all warps
/// are resident, yet one spilled register costs a third of its speed. So these are the most blocks
/// at which ptxas spills none.
template <class K>
constexpr int kPackedBlocks = kIsMultiColumn<K> ? 2
                              : kIsComplex<typename K::Scalar>
                                  ? 4
                                  : (K::kSums > 0 || sizeof(typename K::Sum) > 8 ? 6 : 8);

template <class T, class K>
__global__ void __launch_bounds__(kBlock, std::min(kPackedBlocks<K>, kMostResidentBlocks))
    packed_kernel(const int* stop_flag, PackedView<T> matrix, K kernel, ReductionScratch scratch) {
  if (!begin_block(kernel, stop_flag)) return;
  if constexpr (NamesInputs<K>) {
    if (threadIdx.x == 0) prefetch_block(matrix, blockIdx.x * kWarpsPerBlock, kernel);
  }
  Sums<K::kSums> sums{};
  for (Index s = blockIdx.x * kWarpsPerBlock + threadIdx.x / kWarpSize; s < matrix.slice_count;
       s += gridDim.x * kWarpsPerBlock) {
    run_slice(matrix, s, kernel, sums);
    if constexpr (K::kSums == 0) break;  // Without sums, the grid has a warp for each slice.
  }
  sum_grid(kernel, sums, scratch, nullptr);
}

template <class T, class K>
void run_rows(Device& device, const PackedView<T>& matrix, const K& kernel) {
  const unsigned blocks = K::kSums == 0
                              ? blocks_for(matrix.rows)
                              : looping_blocks<packed_kernel<T, K>>(device, matrix.rows, K::kSums);
  launch<packed_kernel<T, K>>(device, blocks, matrix, kernel, CudaDevice::from(device).scratch());
}

/// The most warps that share a slice, which leaves each at most 4 of a multivector's 16 columns.
constexpr int kWarpsForColumns = 4;

/// The product with a multivector. Up to four warps take one slice, each for its share of the
/// columns. They share the slice's values through the cache, and keep twice as many loads in flight
/// as one warp that held all the sums could.
template <class T, class K>
__global__ void __launch_bounds__(kBlock, kIsComplex<T> ? 3 : 4)
    packed_columns_kernel(const int* stop_flag, PackedView<T> matrix,
                          const __grid_constant__ MultiColumnKernel<K> all, int warps,
                          ReductionScratch scratch) {
  await_predecessor();
  if (stop_flag != nullptr && *stop_flag != 0) return;
  using Share = MultiColumnKernel<K, kWarpsForColumns>;
  // The shuffle tells the compiler that `warp` is uniform across the warp, which saves registers.
  const int warp = __shfl_sync(kAllLanes, threadIdx.x / kWarpSize, 0);
  const int which = warp % warps;
  const Share share{all.columns.data() + which * Share::kWidth, all.count - which * Share::kWidth};
  const int slices = kWarpsPerBlock / warps;
  Sums<Share::kSums> own{};
  for (Index s = blockIdx.x * slices + warp / warps; s < matrix.slice_count;
       s += gridDim.x * slices)
    run_slice(matrix, s, share, own);
  if constexpr (K::kSums > 0) {
    Sums<MultiColumnKernel<K>::kSums> sums;
#pragma unroll
    for (int s = 0; s < MultiColumnKernel<K>::kSums; ++s)
      sums[s] = s / Share::kSums == which ? own[s % Share::kSums] : 0;
    sum_grid(all, sums, scratch, nullptr);
  }
}

template <class T, class K>
void run_rows(Device& device, const PackedView<T>& matrix, const MultiColumnKernel<K>& kernel) {
  const auto warps = static_cast<int>(std::bit_ceil<unsigned>(
      ceil_div(kernel.count, MultiColumnKernel<K, kWarpsForColumns>::kWidth)));
  const unsigned blocks =
      looping_blocks<packed_columns_kernel<T, K>>(device, Count{matrix.rows} * warps, kernel.kSums);
  launch<packed_columns_kernel<T, K>>(device, blocks, matrix, kernel, warps,
                                      CudaDevice::from(device).scratch());
}

}  // namespace strake::detail::cuda
