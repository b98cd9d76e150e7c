#include "core/formats/balanced.hpp"

#include <algorithm>

#include "kernels/drivers.hpp"
#include "kernels/primitives.hpp"
#include "kernels/sparse/chunking.hpp"

namespace strake::detail {
namespace {

/// Rows past this are left out of the typical length, and chunked on the CPU.
constexpr Index kOutlierLength = 1024;
/// A GPU lane never walks more of a row than this.
constexpr Index kMostEntriesPerLane = 32;
/// As many as it loads at once.
constexpr Index kUsualEntriesPerLane = 4;

}  // namespace

LongRows rows_longer_than(Device& device, const Offsets<>& rows, Index length) {
  const auto sums = reduce_to_host(device, rows.lines, CountLongRows{rows.at, length});
  return {static_cast<Count>(sums[0]), static_cast<Count>(sums[1])};
}

RowSchedule::RowSchedule(Device& device, const Offsets<>& rows, int lanes_per_row)
    : schedule_{std::max(lanes_per_row, 1), kOutlierLength, 0, nullptr, nullptr, nullptr} {
  if (rows.lines == 0) return;
  if (device.backend() == Backend::cuda && lanes_per_row == 0) {
    const LongRows outliers = rows_longer_than(device, rows, kOutlierLength);
    schedule_.lanes_per_row = GroupShape::sharing(rows.entries - outliers.entries,
                                                  rows.lines - outliers.rows, kUsualEntriesPerLane)
                                  .lanes;
    schedule_.long_row = kMostEntriesPerLane * schedule_.lanes_per_row;
  } else if (lanes_per_row == 1) {
    // Slots stored by column suit a thread for each row, if the rows are many and alike.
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
