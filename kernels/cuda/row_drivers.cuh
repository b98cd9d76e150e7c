// The CUDA drivers for kernels over a matrix's rows, one for each storage format.
#pragma once

#include "kernels/cuda/drivers.hpp"
#include "kernels/cuda/packed_driver.cuh"
#include "kernels/cuda/tile_driver.cuh"

namespace strake::detail::cuda {

/// How many entries a lane loads before it adds any. One is enough for a multivector, whose columns
/// already keep several loads in flight.
template <class K>
constexpr int entries_ahead(int usual) {
  return kIsMultiColumn<K> ? 1 : usual;
}

/// One lane's share of the entries [begin, end), which `lanes` lanes take in turn.
template <class Rows, class K>
__device__ __forceinline__ typename K::Sum sum_entries(const Rows& csr, const K& kernel, Index row,
                                                       Index begin, Index end, int lanes) {
  using T = std::remove_cvref_t<decltype(*csr.values)>;
  constexpr int kAhead = entries_ahead<K>(4);
  typename K::Sum sum{};
  for (Index entry = begin; entry < end; entry += kAhead * lanes) {
    T values[kAhead]{};
    Operand<K> operands[kAhead]{};
#pragma unroll
    for (int a = 0; a < kAhead; ++a) {
      if (entry + a * lanes < end) {
        const Located found = csr.locate(row, entry + a * lanes);
        if (Rows::kHasPadding && found.column < 0) continue;
        values[a] = read_only(csr.values + found.slot);
        operands[a] = operand_of(kernel, found.column);
      }
    }
#pragma unroll
    for (int a = 0; a < kAhead; ++a) sum += K::term(values[a], operands[a]);
  }
  return sum;
}

/// Sums each chunk of the long rows with one warp. csr_kernel then adds up a row's chunks.
template <class Rows, class K>
__global__ void __launch_bounds__(kBlock)
    chunk_kernel(const int* stop_flag, BalancedRows<Rows> matrix, K kernel) {
  const Count c = thread_id() / kWarpSize;
  if (!begin_block(kernel, stop_flag) || c >= matrix.chunk_count) return;
  const Chunk chunk = matrix.chunks[c];
  const auto sum = sum_lanes(
      sum_entries(matrix.csr, kernel, chunk.row, chunk.begin + lane_id(), chunk.end, kWarpSize),
      kWarpSize);
  if (lane_id() == 0) static_cast<typename K::Sum*>(matrix.chunk_sums)[c] = sum;
}

template <class Rows, class K>
__global__ void __launch_bounds__(kBlock)
    csr_kernel(const int* stop_flag, BalancedRows<Rows> matrix, K kernel,
               ReductionScratch scratch) {
  if (!begin_block(kernel, stop_flag)) return;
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
        sum = sum_entries(matrix.csr, kernel, static_cast<Index>(row), begin + lane, end, lanes);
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

template <class Rows, class K>
void run_rows(Device& device, const BalancedRows<Rows>& matrix, const K& kernel) {
  if constexpr (kFitsTiles<K> && requires { run_tiles(device, matrix, kernel); }) {
    if (matrix.tile_count > 0) return run_tiles(device, matrix, kernel);
  }
  if (matrix.chunk_count > 0) {
    launch<chunk_kernel<Rows, K>>(device, blocks_for(Count{matrix.chunk_count} * kWarpSize), matrix,
                                  kernel);
  }
  const Count threads = Count{matrix.csr.rows} * matrix.lanes_per_row;
  launch<csr_kernel<Rows, K>>(device,
                              looping_blocks<csr_kernel<Rows, K>>(device, threads, K::kSums),
                              matrix, kernel, CudaDevice::from(device).scratch());
}

/// One lane's share of row r of a block row: every lanes-th scalar column, from `lane` on.
template <class T, class K>
__device__ __forceinline__ typename K::Sum sum_blocks(const BlockView<T>& matrix, const K& kernel,
                                                      Index block_row, int r, int lane) {
  constexpr int kAhead = entries_ahead<K>(sizeof(T) > 8 ? 2 : 4);
  const BlockShape shape = matrix.shape;
  const int block_step = matrix.lanes_per_row / shape.columns;
  const int column_step = matrix.lanes_per_row % shape.columns;
  const int column_stride = shape.place(0, 1);
  const T* row_values = matrix.values + shape.place(r, 0);
  const Index end = read_only(matrix.blocks.offsets + block_row + 1);
  Index block = read_only(matrix.blocks.offsets + block_row) + lane / shape.columns;
  int c = lane % shape.columns;
  typename K::Sum sum{};
#pragma unroll 1
  while (block < end) {
    T values[kAhead]{};
    Operand<K> operands[kAhead]{};
#pragma unroll
    for (int a = 0; a < kAhead; ++a) {
      if (block < end) {
        values[a] =
            read_only(row_values + static_cast<unsigned>(block * shape.size() + c * column_stride));
        const auto column = static_cast<unsigned>(
            read_only(matrix.blocks.columns + block) * shape.columns + c - matrix.phase);
        if (column < matrix.columns) operands[a] = operand_of(kernel, column);
      }
      c += column_step;
      block += block_step + (c >= shape.columns ? 1 : 0);
      c -= c >= shape.columns ? shape.columns : 0;
    }
#pragma unroll
    for (int a = 0; a < kAhead; ++a) sum += K::term(values[a], operands[a]);
  }
  return sum;
}

/// The same for the column-major 3×3 blocks of solid mechanics, where a lane takes every lanes-th
/// block. In single precision the general index arithmetic would take longer than the loads.
template <class T, class K>
__device__ __forceinline__ typename K::Sum sum_solid_blocks(const BlockView<T>& matrix,
                                                            const K& kernel, Index block_row, int r,
                                                            int lane) {
  constexpr int kAhead = 2;
  const int lanes = matrix.lanes_per_row;
  const Index end = read_only(matrix.blocks.offsets + block_row + 1);
  typename K::Sum sum{};
#pragma unroll 1
  for (Index first = read_only(matrix.blocks.offsets + block_row) + lane; first < end;
       first += kAhead * lanes) {
    unsigned starts[kAhead];
#pragma unroll
    for (int a = 0; a < kAhead; ++a) {
      const Index block = first + a * lanes;
      starts[a] = block < end ? read_only(matrix.blocks.columns + block) * kElasticityBlockSize -
                                    matrix.phase
                              : matrix.columns;
    }
#pragma unroll
    for (int c = 0; c < kElasticityBlockSize; ++c) {
      T values[kAhead]{};
      Operand<K> operands[kAhead]{};
#pragma unroll
      for (int a = 0; a < kAhead; ++a) {
        const Index block = first + a * lanes;
        if (block < end)
          values[a] =
              read_only(matrix.values + r +
                        static_cast<unsigned>(block * kElasticityBlockSize * kElasticityBlockSize) +
                        c * kElasticityBlockSize);
        if (starts[a] + c < matrix.columns) operands[a] = operand_of(kernel, starts[a] + c);
      }
#pragma unroll
      for (int a = 0; a < kAhead; ++a) sum += K::term(values[a], operands[a]);
    }
  }
  return sum;
}

/// The product in block CSR. Adjacent lanes take the rows of one column of a block, so that their
/// loads coalesce.
template <bool IsSolid, class T, class K>
__global__ void __launch_bounds__(kBlock, std::min(kPackedBlocks<K>, kMostResidentBlocks))
    block_kernel(const int* stop_flag, BlockView<T> matrix, K kernel, ReductionScratch scratch) {
  if (!begin_block(kernel, stop_flag)) return;
  const int height = IsSolid ? kElasticityBlockSize : matrix.shape.rows;
  const int lanes = matrix.lanes_per_row;
  const int per_warp = kWarpSize / (height * lanes);
  const int which = lane_id() / (height * lanes);
  const int lane = lane_id() / height % lanes;
  const int r = lane_id() % height;
  Sums<K::kSums> sums{};
  for (Index first = (blockIdx.x * kWarpsPerBlock + threadIdx.x / kWarpSize) * per_warp;
       first < matrix.blocks.rows; first += gridDim.x * kWarpsPerBlock * per_warp) {
    const bool is_busy = which < per_warp && first + which < matrix.blocks.rows;
    typename K::Sum sum{};
    if (is_busy) {
      sum = IsSolid ? sum_solid_blocks(matrix, kernel, first + which, r, lane)
                    : sum_blocks(matrix, kernel, first + which, r, lane);
    }
    for (int distance = 1; distance < lanes; distance *= 2) {
      const auto other = shuffle_down(sum, distance * height);
      if (lane + distance < lanes) sum += other;
    }
    const Index row = (first + which) * height + r - matrix.phase;
    if (is_busy && lane == 0 && row >= 0 && row < matrix.rows) kernel(row, sum, sums);
    if constexpr (K::kSums == 0) break;  // Without sums, the grid covers all block rows.
  }
  sum_grid(kernel, sums, scratch, nullptr);
}

template <bool IsSolid, class T, class K>
void run_blocks(Device& device, const BlockView<T>& matrix, const K& kernel) {
  const Count threads =
      ceil_div(matrix.blocks.rows, kWarpSize / (matrix.shape.rows * matrix.lanes_per_row)) *
      kWarpSize;
  const unsigned blocks =
      K::kSums == 0 ? blocks_for(threads)
                    : looping_blocks<block_kernel<IsSolid, T, K>>(device, threads, K::kSums);
  launch<block_kernel<IsSolid, T, K>>(device, blocks, matrix, kernel,
                                      CudaDevice::from(device).scratch());
}

template <class T, class K>
void run_rows(Device& device, const BlockView<T>& matrix, const K& kernel) {
  if constexpr (!kIsMultiColumn<K> && !kIsComplex<T>) {
    const BlockShape shape = matrix.shape;
    if (shape.rows == kElasticityBlockSize && shape.columns == kElasticityBlockSize &&
        shape.by_column)
      return run_blocks<true>(device, matrix, kernel);
  }
  run_blocks<false>(device, matrix, kernel);
}

template <class Storage, class K>
void for_each_row(Device& device, const Storage& matrix, const K& kernel) {
  run_rows(device, matrix, kernel);
}

}  // namespace strake::detail::cuda

#define STRAKE_FOR_EACH_ROW(...)                                                                   \
  template void for_each_row(Device&, const BalancedView<__VA_ARGS__::Scalar>&,                    \
                             const __VA_ARGS__&);                                                  \
  template void for_each_row(Device&, const PackedView<__VA_ARGS__::Scalar>&, const __VA_ARGS__&); \
  template void for_each_row(Device&, const BlockView<__VA_ARGS__::Scalar>&, const __VA_ARGS__&);
/// The same, for both a single vector and a multivector.
#define STRAKE_FOR_EACH_ROW_OF_BLOCK(...) \
  STRAKE_FOR_EACH_ROW(__VA_ARGS__) STRAKE_FOR_EACH_ROW(MultiColumnKernel<__VA_ARGS__>)
