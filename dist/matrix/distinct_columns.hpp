// The symbolic phase of a sparse product: it lists the distinct columns among each row's terms.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>

#include "dist/runtime/runtime.hpp"
#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"
#include "kernels/primitives.hpp"
#include "kernels/sparse/product_pattern.hpp"

namespace strake::detail {

// With more columns for each lane, shared memory would limit the number of lanes that a GPU runs.
constexpr Index kColumnsPerLane = 8;
constexpr Index kMostListedColumns = kColumnsPerLane * kWarpSize;

/// The mean sizes of a product, which decide how its lanes share the work.
struct TermCounts {
  Index rows;
  Count entries_per_row;
  Count terms_per_entry;
};

template <class Terms>
void run_groups(Device& device, TermCounts counts, const DistinctColumns<Terms>& kernel) {
  constexpr Count kEntriesPerLane = 8;
  const int lanes = std::max(
      {kernel.capacity / kColumnsPerLane, GroupShape::filling_gpu(counts.rows).lanes,
       GroupShape::sharing(counts.entries_per_row * kernel.lanes_per_entry, 1, kEntriesPerLane)
           .lanes});
  for_each_group(device, counts.rows,
                 {lanes, ColumnSet<cpu::Group>::scratch_bytes(kernel.capacity)}, kernel);
}

/// Sizes the hash table so that all but the longest of a sample of rows fit. A larger sample would
/// cost more than its better guess saves, since a row that does not fit is only slower.
template <class Terms>
DistinctColumns<Terms> sized_for(Device& device, const Terms& terms, TermCounts counts,
                                 Index column_count) {
  constexpr Index kSample = 256;
  // A lane takes a few terms at once, and now and then one more.
  const int lanes_per_entry =
      GroupShape::sharing(counts.terms_per_entry, 1, DistinctColumns<Terms>::kTermsAtOnce + 1)
          .lanes;
  DistinctColumns<Terms> kernel{
      terms, column_count, kMostListedColumns, lanes_per_entry, 1, 0, nullptr, nullptr, nullptr};
  // A GPU lists some thousands of rows in the time that it takes to wait for the sample.
  if (counts.rows < (device.backend() == Backend::cpu ? 8 : 32) * kSample) {
    kernel.stride = std::min(kMostListedColumns, column_count);
    return kernel;
  }
  Buffer<Index> sizes(device, kSample);
  DistinctColumns<Terms> sampling = kernel;
  sampling.spacing = std::exchange(counts.rows, kSample) / kSample;
  sampling.offsets = sizes.data();
  run_groups(device, counts, sampling);
  std::vector<Index> lengths = sizes.to_host();
  std::ranges::sort(lengths);
  // A longer row holds up its whole warp, so there is a margin for those that the sample missed.
  const Index usual = std::min(lengths[kSample - 2] * 9 / 8, kMostListedColumns);
  kernel.capacity = static_cast<Index>(std::bit_ceil<unsigned>(std::max(usual, kColumnsPerLane)));
  kernel.stride = std::min(usual, 2 * lengths[kSample / 2]);
  return kernel;
}

/// A pattern in compressed rows.
struct ListedColumns {
  Buffer<Index> offsets;
  Buffer<Index> columns;
  std::optional<Count> total_entries = {};  ///< Over all ranks, if they have been counted.
};

/// Collective. The distinct columns of each row's terms, in ascending order. Returns nothing if the
/// ranks would have more than `most_entries` together. See ProductTerms for what Terms provides.
template <class Terms>
std::optional<ListedColumns> distinct_columns(Runtime& runtime, const Terms& terms,
                                              TermCounts counts, Index column_count,
                                              Count most_entries) {
  Device& device = runtime.device();
  const Index rows = counts.rows;
  DistinctColumns<Terms> kernel = sized_for(device, terms, counts, column_count);
  kernel.stride =
      static_cast<Index>(std::min<Count>(kernel.stride, most_entries / std::max(rows, 1)));
  Buffer<Index> staged(device, Count{rows} * kernel.stride);
  ListedColumns listed{{device, rows + 1}, {}};
  kernel.staged = staged.data();
  kernel.offsets = listed.offsets.data();
  run_groups(device, counts, kernel);
  const Count entries = sum_counts(device, listed.offsets);
  listed.total_entries = runtime.comm().sum(entries);
  if (listed.total_entries > most_entries) return {};
  listed.columns = {device, to_index(entries, "entries in a product")};
  scan_counts(device, listed.offsets);
  kernel.columns = listed.columns.data();
  if (entries > 0) run_groups(device, counts, kernel);
  return listed;
}

}  // namespace strake::detail
