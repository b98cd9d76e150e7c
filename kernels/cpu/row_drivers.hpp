// The OpenMP drivers for kernels over a matrix's rows, one for each storage format.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/cpu/drivers.hpp"
#include "kernels/sparse/multi_column.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail::cpu {

/// The fewest rows in a parallel piece. It is below kGrain because a row has several entries.
constexpr Count kRowGrain = 1024;

/// Calls visit(single-column kernel, column index) for each column of the multivector.
template <class K, class Visit>
void each_column(const K& kernel, Visit visit) {
  if constexpr (kIsMultiColumn<K>) {
    for (int c = 0; c < kernel.count; ++c) visit(kernel.columns[c], c);
  } else {
    visit(kernel, 0);
  }
}

/// Calls run(single-column kernel, column index, first, last, sums) on pieces of the rows, and
/// delivers the totals. All columns process a piece while its rows are still in the cache.
template <class K, class Run>
void over_rows(int threads, Count n, Count grain, const K& kernel, Run run) {
  const auto totals =
      over_pieces<K::kSums>(threads, n, grain, [&](Count first, Count last, auto& sums) {
        each_column(kernel, [&]<class One>(const One& one, int c) {
          Sums<One::kSums> own{};
          run(one, c, first, last, own);
          std::ranges::copy(own, sums.begin() + c * One::kSums);
        });
      });
  deliver(kernel, totals, nullptr, 0);
}

template <class Rows, class K>
inline typename K::Sum sum_entries(const Rows& csr, const K& kernel, Index row, Index begin,
                                   Index end) {
  const auto add = [&](typename K::Sum& sum, Index entry) {
    const Located found = csr.locate(row, entry);
    if (!Rows::kHasPadding || found.column >= 0)
      sum += K::term(csr.values[found.slot], kernel.x[found.column]);
  };
  // Four independent accumulators hide the latency of the additions.
  constexpr int kAccumulators = 4;
  std::array<typename K::Sum, kAccumulators> accumulators{};
  Index entry = begin;
  for (; entry + kAccumulators <= end; entry += kAccumulators) {
    for (int acc = 0; acc < kAccumulators; ++acc) add(accumulators[acc], entry + acc);
  }
  accumulators[0] += accumulators[2];
  accumulators[1] += accumulators[3];
  auto sum = accumulators[0] += accumulators[1];
  for (; entry < end; ++entry) add(sum, entry);
  return sum;
}

template <class K>
typename K::Sum* chunk_sums_of(const Schedule& schedule, int column) {
  return static_cast<typename K::Sum*>(schedule.chunk_sums) + Count{column} * schedule.chunk_count;
}

template <class Rows, class K>
void run_rows(const BalancedRows<Rows> matrix, const K kernel, int column, Count first, Count last,
              Sums<K::kSums>& totals) {
  const auto* chunk_sums = chunk_sums_of<K>(matrix, column);
  Sums<K::kSums> sums{};
  for (Count row = first; row < last; ++row) {
    const Index begin = matrix.csr.offsets[row];
    const Index end = matrix.csr.offsets[row + 1];
    typename K::Sum sum{};
    if (end - begin <= matrix.long_row) {
      sum = sum_entries(matrix.csr, kernel, static_cast<Index>(row), begin, end);
    } else {
      for (Index c = matrix.chunk_offsets[row]; c < matrix.chunk_offsets[row + 1]; ++c) {
        sum += chunk_sums[c];
      }
    }
    kernel(matrix.csr.row_id(row), sum, sums);
  }
  totals = sums;
}

template <class Rows, class K>
void for_each_row(Device& device, const BalancedRows<Rows>& matrix, const K& kernel) {
  launch(device, kernel, 0, [matrix](const K& prepared, int threads) {
    // A chunk has hundreds of entries, so a few chunks are enough work for a thread.
    constexpr Count kChunkGrain = 16;
    over_pieces<0>(threads, matrix.chunk_count, kChunkGrain, [&](Count first, Count last, auto&) {
      each_column(prepared, [&]<class One>(const One& one, int column) {
        for (Count c = first; c < last; ++c) {
          const Chunk chunk = matrix.chunks[c];
          chunk_sums_of<One>(matrix, column)[c] =
              sum_entries(matrix.csr, one, chunk.row, chunk.begin, chunk.end);
        }
      });
    });
    over_rows(threads, matrix.csr.rows, kRowGrain, prepared,
              [&](const auto& one, int column, Count first, Count last, auto& sums) {
                run_rows(matrix, one, column, first, last, sums);
              });
  });
}

template <SliceKind Kind, class T, class K>
[[gnu::always_inline]] inline void sum_slice(const PackedView<T>& matrix, const Slice& slice,
                                             Index first_row, const K& kernel,
                                             std::array<typename K::Sum, kWarpSize>& row_sums) {
  const T* values = matrix.values + slice.first_value;
  const std::uint32_t indices = first_index<Kind>(slice);
  Index entry = 0;
  for (Index s = 0; s < slice.steps; ++s) {
    const Step step = matrix.steps[slice.first_step + s];
    const auto add = [&](int lane, Index at) {
      const Index column =
          packed_column<Kind>(matrix.words, step.base, first_row + lane, indices + at);
      row_sums[lane] += K::term(factor_of(load_value(values + at)), kernel.x[column]);
    };
    if (step.lanes == ~0U) {
#pragma omp simd
      for (int lane = 0; lane < kWarpSize; ++lane) add(lane, entry + lane);
      entry += kWarpSize;
    } else {
      for (auto lanes = step.lanes; lanes != 0; lanes &= lanes - 1) {
        add(std::countr_zero(lanes), entry++);
      }
    }
  }
}

template <class T, class K>
STRAKE_VECTORISED void run_slices(const PackedView<T> matrix, const K kernel, Count first,
                                  Count last, Sums<K::kSums>& totals) {
  Sums<K::kSums> sums{};
  for (Count s = first; s < last; ++s) {
    const Slice slice = matrix.slices[s];
    const auto first_row = static_cast<Index>(s * kWarpSize);
    std::array<typename K::Sum, kWarpSize> row_sums{};
    if (slice.kind == SliceKind::diagonal) {
      sum_slice<SliceKind::diagonal>(matrix, slice, first_row, kernel, row_sums);
    } else if (slice.kind == SliceKind::narrow) {
      sum_slice<SliceKind::narrow>(matrix, slice, first_row, kernel, row_sums);
    } else {
      sum_slice<SliceKind::wide>(matrix, slice, first_row, kernel, row_sums);
    }
    const int rows = std::min(kWarpSize, matrix.rows - first_row);
    if constexpr (std::is_same_v<T, Half>) {
#pragma omp simd
      for (int lane = 0; lane < rows; ++lane)
        row_sums[lane] = with_remainder(matrix, kernel, first_row + lane, row_sums[lane]);
    }
    for (int lane = 0; lane < rows; ++lane) kernel(first_row + lane, row_sums[lane], sums);
  }
  totals = sums;
}

template <class T, class K>
void for_each_row(Device& device, const PackedView<T>& matrix, const K& kernel) {
  launch(device, kernel, 0, [matrix](const K& prepared, int threads) {
    over_rows(threads, matrix.slice_count, kRowGrain / kWarpSize, prepared,
              [&](const auto& one, int /*column*/, Count first, Count last, auto& sums) {
                run_slices(matrix, one, first, last, sums);
              });
  });
}

/// A non-zero `Size` means square, column-major blocks of that size, whose loops can be unrolled.
template <int Size, class T, class K>
void run_block_rows(const BlockView<T> matrix, const K kernel, Count first, Count last,
                    Sums<K::kSums>& totals) {
  const BlockShape shape = Size > 0 ? BlockShape{Size, Size, true} : matrix.shape;
  Sums<K::kSums> sums{};
  for (Count block_row = first; block_row < last; ++block_row) {
    std::array<typename K::Sum, Size == 0 ? kWarpSize : Size> row_sums;
    std::fill_n(row_sums.begin(), shape.rows, typename K::Sum{});
    for (Index b = matrix.blocks.offsets[block_row]; b < matrix.blocks.offsets[block_row + 1];
         ++b) {
      const T* values = matrix.values + Count{b} * shape.size();
      for (Index c = 0; c < shape.columns; ++c) {
        const Index column = matrix.blocks.columns[b] * shape.columns + c - matrix.phase;
        if (column < 0 || column >= matrix.columns) continue;
        for (Index r = 0; r < shape.rows; ++r)
          row_sums[r] += K::term(values[shape.place(r, c)], kernel.x[column]);
      }
    }
    for (Index r = 0; r < shape.rows; ++r) {
      const auto row = static_cast<Index>(block_row * shape.rows + r - matrix.phase);
      if (row >= 0 && row < matrix.rows) kernel(row, row_sums[r], sums);
    }
  }
  totals = sums;
}

template <class T, class K>
auto* block_rows_runner(BlockShape shape) {
  if constexpr (std::is_same_v<typename K::Sum, T>) {
    if (shape.by_column && shape.rows == 2 && shape.columns == 2) return run_block_rows<2, T, K>;
    if (shape.by_column && shape.rows == 3 && shape.columns == 3) return run_block_rows<3, T, K>;
  }
  return run_block_rows<0, T, K>;
}

template <class T, class K>
void for_each_row(Device& device, const BlockView<T>& matrix, const K& kernel) {
  launch(device, kernel, 0, [matrix](const K& prepared, int threads) {
    over_rows(threads, matrix.blocks.rows, kRowGrain / matrix.shape.rows, prepared,
              [&]<class One>(const One& one, int /*column*/, Count first, Count last, auto& sums) {
                block_rows_runner<T, One>(matrix.shape)(matrix, one, first, last, sums);
              });
  });
}

}  // namespace strake::detail::cpu
