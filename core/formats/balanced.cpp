#include "core/formats/balanced.hpp"

#include <algorithm>

#include "kernels/drivers.hpp"
#include "kernels/primitives.hpp"
#include "kernels/sparse/chunking.hpp"

namespace strake::detail {
namespace {

/// Longer rows are left out of the mean row length, so that a few dense rows do not skew it. On the
/// CPU they are also split into chunks.
constexpr Index kOutlierLength = 1024;
/// A row is split into chunks if a GPU lane would have to sum more of its entries than this. That
/// bounds how long one row can hold up its warp.
constexpr Index kMostEntriesPerLane = 32;
/// This is how many entries a lane of the CSR kernel loads at once.
constexpr Index kUsualEntriesPerLane = 4;

}  // namespace

LongRows rows_longer_than(Device& device, const Offsets<>& rows, Index length) {
  const auto sums = reduce_to_host(device, rows.lines, CountLongRows{rows.at, length});
  return {static_cast<Count>(sums[0]), static_cast<Count>(sums[1])};
}

RowSchedule::RowSchedule(Device& device, const Offsets<>& rows, int lanes_per_row)
    : schedule_{.lanes_per_row = std::max(lanes_per_row, 1),
                .long_row = kOutlierLength,
                .chunk_count = 0,
                .chunk_offsets = nullptr,
                .chunks = nullptr,
                .chunk_sums = nullptr} {
  if (rows.lines == 0) return;
  if (device.backend() == Backend::cuda && lanes_per_row == 0) {
    const LongRows outliers = rows_longer_than(device, rows, kOutlierLength);
    schedule_.lanes_per_row = GroupShape::sharing(rows.entries - outliers.entries,
                                                  rows.lines - outliers.rows, kUsualEntriesPerLane)
                                  .lanes;
    schedule_.long_row = kMostEntriesPerLane * schedule_.lanes_per_row;
  } else if (lanes_per_row == 1) {
    // Column-major slots suit one thread for each row. So if the rows are many, those up to four
    // times the mean length are kept whole.
    const Count alike = std::min<Count>(4 * ceil_div(rows.entries, rows.lines), rows.lines);
    schedule_.long_row = std::max(kOutlierLength, static_cast<Index>(alike));
  }

  Buffer<Index> offsets(device, rows.lines + 1);
  for_each(device, rows.lines, CountChunks{rows.at, schedule_.long_row, offsets.data()});
  schedule_.chunk_count = counts_to_offsets(device, offsets);
  if (schedule_.chunk_count == 0) return;
  chunk_offsets_ = std::move(offsets);
  chunks_ = {device, schedule_.chunk_count};
  chunk_sums_ = {device, Count{schedule_.chunk_count} * kMostSumBytes};
  for_each(device, rows.lines, FillChunks{rows.at, chunk_offsets_.data(), chunks_.data()});
  schedule_.chunk_offsets = chunk_offsets_.data();
  schedule_.chunks = chunks_.data();
  schedule_.chunk_sums = chunk_sums_.data();
}

}  // namespace strake::detail
