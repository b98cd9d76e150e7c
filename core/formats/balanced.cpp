#include "core/formats/balanced.hpp"

#include <algorithm>
#include <bit>

#include "kernels/drivers.hpp"
#include "kernels/primitives.hpp"
#include "kernels/sparse/chunking.hpp"

namespace strake::detail {
namespace {

/// Rows past this are left out of the typical length, and chunked on the CPU.
constexpr Index kOutlierLength = 1024;
/// A GPU lane never walks more of a row than this.
constexpr Index kMostEntriesPerLane = 32;

int lanes_per_row(Count rows, Count entries) {
  constexpr Count kEntriesPerLane = 4;  // As many as it loads at once.
  const Count typical = ceil_div(entries, std::max<Count>(rows, 1));
  const Count lanes = std::clamp<Count>(ceil_div(typical, kEntriesPerLane), 1, kWarpSize);
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(lanes)));
}

}  // namespace

LongRows rows_longer_than(Device& device, const Buffer<Index>& offsets, Index length) {
  const auto sums =
      reduce_to_host(device, offsets.size() - 1, CountLongRows{offsets.data(), length});
  return {static_cast<Count>(sums[0]), static_cast<Count>(sums[1])};
}

template <class T>
BalancedCsr<T>::BalancedCsr(Device& device, const Csr<T>& csr) {
  const Index rows = csr.rows();
  view_ = {csr.view(), 1, kOutlierLength, 0, nullptr, nullptr, nullptr};
  if (rows == 0) return;
  if (device.backend() == Backend::cuda) {
    const LongRows outliers = rows_longer_than(device, csr.offsets, kOutlierLength);
    view_.lanes_per_row = lanes_per_row(rows - outliers.rows, csr.entries() - outliers.entries);
    view_.long_row = kMostEntriesPerLane * view_.lanes_per_row;
  }

  Buffer<Index> offsets(device, rows + 1);
  for_each(device, rows, CountChunks{csr.offsets.data(), view_.long_row, offsets.data()});
  view_.chunk_count = counts_to_offsets(device, offsets);
  if (view_.chunk_count == 0) return;
  chunk_offsets_ = std::move(offsets);
  chunks_ = Buffer<Chunk>(device, view_.chunk_count);
  chunk_sums_ = Buffer<Compensated<Wide<T>>>(device, view_.chunk_count);
  for_each(device, rows, FillChunks{csr.offsets.data(), chunk_offsets_.data(), chunks_.data()});
  view_.chunk_offsets = chunk_offsets_.data();
  view_.chunks = chunks_.data();
  view_.chunk_sums = chunk_sums_.data();
}

#define STRAKE_INSTANTIATE(T) template class BalancedCsr<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
