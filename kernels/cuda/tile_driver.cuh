// The CUDA driver for CSR rows in tiles. A warp multiplies a tile's entries regardless of their
// rows, so all its lanes gather from x whatever the rows' lengths. It then adds up the terms.
#pragma once

#include "kernels/cuda/grid.cuh"
#include "kernels/sparse/multi_column.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail::cuda {

/// The terms of a tile lie in shared memory, which has no room for wider sums.
template <class K>
constexpr bool kFitsTiles = !kIsMultiColumn<K> && sizeof(typename K::Sum) <= 16;

/// Calls use(k, term) for this lane's share of up to RowTile::kMostEntries entries. The matrix is
/// streamed, to leave the cache to x.
template <class T, class K, class Use>
__device__ __forceinline__ void each_term(const CsrView<T>& csr, const K& kernel, Index first,
                                          Index count, Use use) {
  constexpr int kPerLane = RowTile::kMostEntries / kWarpSize;
  const Index own = first + lane_id();
  const Index left = count - lane_id();
  Index columns[kPerLane];
  T values[kPerLane];
  decltype(operand_of(kernel, 0)) operands[kPerLane];
#pragma unroll
  for (int a = 0; a < kPerLane; ++a) {
    if (a * kWarpSize >= left) continue;
    columns[a] = read_only<Reuse::none>(csr.columns + own + a * kWarpSize);
    values[a] = read_only<Reuse::none>(csr.values + own + a * kWarpSize);
  }
#pragma unroll
  for (int a = 0; a < kPerLane; ++a) {
    if (a * kWarpSize < left) operands[a] = operand_of(kernel, columns[a]);
  }
#pragma unroll
  for (int a = 0; a < kPerLane; ++a) {
    if (a * kWarpSize < left) use(a * kWarpSize + lane_id(), K::term(values[a], operands[a]));
  }
}

/// Sums each chunk of the long rows with one warp.
template <class T, class K>
__global__ void __launch_bounds__(kBlock)
    streamed_chunk_kernel(const int* stop_flag, BalancedView<T> matrix, K kernel) {
  using Sum = typename K::Sum;
  const Count c = thread_id() / kWarpSize;
  if (!begin_block(kernel, stop_flag) || c >= matrix.chunk_count) return;
  const Chunk chunk = matrix.chunks[c];
  Sum sum{};
#pragma unroll 1
  for (Index left = chunk.end - chunk.begin; left > 0; left -= RowTile::kMostEntries)
    each_term(matrix.csr, kernel, chunk.end - left, left, [&](int, Sum term) { sum += term; });
  sum = sum_lanes(sum, kWarpSize);
  if (lane_id() == 0) static_cast<Sum*>(matrix.chunk_sums)[c] = sum;
}

template <class T, class K>
__device__ __forceinline__ void run_tile(const BalancedView<T>& matrix, RowTile tile,
                                         const K& kernel, typename K::Sum* terms,
                                         Sums<K::kSums>& sums) {
  using Sum = typename K::Sum;
  // The rows share the warp's lanes, with a power of two for each.
  const int shift = ::max(__clz(tile.rows - 1) - __clz(kWarpSize - 1), 0);
  const int lanes = 1 << shift;
  const int lane = lane_id() & (lanes - 1);
  const Index* offsets = matrix.csr.offsets + tile.first_row;
  const auto place_of = [&](Index r) {
    return read_only(offsets + ::min(r, tile.rows)) - tile.first_entry;
  };
  Index r = lane_id() >> shift;
  Index begin = place_of(r);
  Index end = place_of(r + 1);
  each_term(matrix.csr, kernel, tile.first_entry, tile.entries,
            [&](int k, Sum term) { terms[k] = term; });
  __syncwarp();
#pragma unroll 1
  for (Index done = 0; done < tile.rows; done += kWarpSize) {
    Sum sum{};
#pragma unroll 4
    for (Index k = begin + lane; k < end; k += lanes) sum += terms[k];
    sum = sum_lanes(sum, lanes);
    if (r < tile.rows && lane == 0) kernel(matrix.csr.row_id(tile.first_row + r), sum, sums);
    r += kWarpSize;
    if (done + kWarpSize >= tile.rows) break;
    begin = place_of(r);
    end = place_of(r + 1);
  }
  __syncwarp();
}

template <class T, class K>
__device__ __forceinline__ void finish_long_row(const BalancedView<T>& matrix, Index row,
                                                const K& kernel, Sums<K::kSums>& sums) {
  const auto* chunk_sums = static_cast<const typename K::Sum*>(matrix.chunk_sums);
  const Index end = matrix.chunk_offsets[row + 1];
  typename K::Sum sum{};
#pragma unroll 4
  for (Index c = matrix.chunk_offsets[row] + lane_id(); c < end; c += kWarpSize)
    sum += chunk_sums[c];
  sum = sum_lanes(sum, kWarpSize);
  if (lane_id() == 0) kernel(matrix.csr.row_id(row), sum, sums);
}

template <class T, class K>
__global__ void __launch_bounds__(kBlock)
    tile_kernel(const int* stop_flag, BalancedView<T> matrix, K kernel, ReductionScratch scratch) {
  using Sum = typename K::Sum;
  __shared__ uint4 shared[kWarpsPerBlock][RowTile::kMostEntries * sizeof(Sum) / sizeof(uint4)];
  if (!begin_block(kernel, stop_flag)) return;
  const int warp = threadIdx.x / kWarpSize;
  Sums<K::kSums> sums{};
  for (Index t = blockIdx.x * kWarpsPerBlock + warp; t < matrix.tile_count;
       t += gridDim.x * kWarpsPerBlock) {
    const RowTile tile = read_only(matrix.tiles + t);
    if (tile.entries > matrix.long_row && tile.rows == 1) {
      finish_long_row(matrix, tile.first_row, kernel, sums);
    } else {
      run_tile(matrix, tile, kernel, reinterpret_cast<Sum*>(shared[warp]), sums);
    }
    if constexpr (K::kSums == 0) break;  // Without sums, the grid has a warp for each tile.
  }
  sum_grid(kernel, sums, scratch, nullptr);
}

template <class T, class K>
void run_tiles(Device& device, const BalancedView<T>& matrix, const K& kernel) {
  if (matrix.chunk_count > 0) {
    launch<streamed_chunk_kernel<T, K>>(device, blocks_for(Count{matrix.chunk_count} * kWarpSize),
                                        matrix, kernel);
  }
  const Count threads = Count{matrix.tile_count} * kWarpSize;
  const unsigned blocks = K::kSums == 0
                              ? blocks_for(threads)
                              : looping_blocks<tile_kernel<T, K>>(device, threads, K::kSums);
  launch<tile_kernel<T, K>>(device, blocks, matrix, kernel, CudaDevice::from(device).scratch());
}

}  // namespace strake::detail::cuda
