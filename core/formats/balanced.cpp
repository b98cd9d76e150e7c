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

bool has_scattered_columns(Device& device, const CsrPattern& csr) {
  constexpr Index kSampledRows = 1024;
  const Index samples = std::min(csr.rows - 1, kSampledRows);
  if (samples < 1) return false;
  const auto [sampled, near] =
      reduce_to_host(device, samples, CountNearColumns{csr, (csr.rows - 1) / samples});
  // On a mesh in any sensible order, most of the columns are near.
  return 8 * near < sampled;
}

bool suits_tiles(Device& device, const CsrPattern& csr, Index entries) {
  constexpr Index kFewestEntries = 1 << 21;
  return device.backend() == Backend::cuda && entries >= kFewestEntries &&
         has_scattered_columns(device, csr);
}

RowSchedule::RowSchedule(Device& device, const Offsets<>& rows, int lanes_per_row, Tiling tiling)
    : schedule_{.lanes_per_row = std::max(lanes_per_row, 1),
                .long_row = kOutlierLength,
                .chunk_count = 0,
                .chunk_offsets = nullptr,
                .chunks = nullptr,
                .chunk_sums = nullptr} {
  if (rows.lines == 0) return;
  if (device.backend() == Backend::cuda && lanes_per_row == 0) {
    const bool may_have_long_rows = choose_lanes(device, rows);
    if (tiling == Tiling::on && schedule_.long_row <= RowTile::kMostEntries)
      make_tiles(device, rows);
    if (!may_have_long_rows) return;
  } else if (lanes_per_row == 1) {
    // Column-major slots suit one thread for each row. So if the rows are many, those up to four
    // times the mean length are kept whole.
    const Count alike = std::min<Count>(4 * ceil_div(rows.entries, rows.lines), rows.lines);
    schedule_.long_row = std::max(kOutlierLength, static_cast<Index>(alike));
  }
  make_chunks(device, rows);
}

bool RowSchedule::choose_lanes(Device& device, const Offsets<>& rows) {
  const auto share_without = [&](LongRows outliers) {
    schedule_.lanes_per_row = GroupShape::sharing(rows.entries - outliers.entries,
                                                  rows.lines - outliers.rows, kUsualEntriesPerLane)
                                  .lanes;
    schedule_.long_row = kMostEntriesPerLane * schedule_.lanes_per_row;
  };
  // Most matrices have no long row, and one count shows that.
  share_without({0, 0});
  if (rows_longer_than(device, rows, schedule_.long_row).rows == 0) return false;
  share_without(rows_longer_than(device, rows, kOutlierLength));
  return true;
}

void RowSchedule::make_tiles(Device& device, const Offsets<>& rows) {
  const Count segments = ceil_div(rows.lines, JoinRowsIntoTiles::kSegmentRows);
  Buffer<Index> offsets(device, segments + 1);
  for_each(device, segments, JoinRowsIntoTiles{rows, schedule_.long_row, offsets.data(), nullptr});
  schedule_.tile_count = counts_to_offsets(device, offsets);
  tiles_ = {device, schedule_.tile_count};
  for_each(device, segments,
           JoinRowsIntoTiles{rows, schedule_.long_row, offsets.data(), tiles_.data()});
  schedule_.tiles = tiles_.data();
}

void RowSchedule::make_chunks(Device& device, const Offsets<>& rows) {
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
