#include "core/formats/blocks.hpp"

#include <utility>

#include "core/formats/selection.hpp"

namespace strake::detail {
namespace {

/// Assembly usually leaves every block full, and the pattern then takes one pass instead of three.
std::optional<Csr<Index>> pattern_of_full_blocks(Device& device, const BlockGrid& grid,
                                                 Index entries) {
  const Index rows = grid.csr.rows;
  if (grid.phase != 0 || rows % grid.shape.rows != 0 || entries % grid.shape.size() != 0) return {};
  Csr<Index> blocks{{device, rows / grid.shape.rows + 1}, {}, {}, {}};
  const FillFullBlockOffsets fill_offsets{grid, blocks.offsets.data()};
  if (reduce_to_host(device, blocks.offsets.size(), fill_offsets)[0] > 0) return {};
  blocks.columns = {device, entries / grid.shape.size()};
  Buffer<Index> has_gap(device, 1);
  has_gap.zero();
  for_each_entry(device, Offsets<>{grid.csr.offsets, rows, entries},
                 FillFullBlockColumns{grid, blocks.columns.data(), has_gap.data()});
  if (has_gap.to_host().front() != 0) return {};
  return blocks;
}

}  // namespace

Csr<Index> block_pattern(Device& device, const BlockGrid& grid, Index entries) {
  if (auto full = pattern_of_full_blocks(device, grid, entries)) return std::move(*full);
  const Offsets<> rows{grid.csr.offsets, grid.csr.rows, entries};
  const Selection leaders(device, rows, LeadsBlock{grid});
  const Count block_rows = ceil_div(Count{rows.lines} + grid.phase, grid.shape.rows);
  Csr<Index> blocks{.offsets = {device, block_rows + 1},
                    .columns = {device, leaders.size()},
                    .values = {},
                    .row_ids = {}};
  for_each(device, block_rows + 1, FillBlockOffsets{grid, leaders.view(), blocks.offsets.data()});
  for_each_entry(device, rows, FillBlockColumns{grid, leaders.view(), blocks.columns.data()});
  return blocks;
}

std::shared_ptr<const Csr<Index>> block_pattern(Device& device, const BlockGrid& grid,
                                                Index entries, SharedPatterns* shared) {
  if (shared != nullptr && shared->block_size == grid.shape.rows &&
      shared->block_phase == grid.phase) {
    if (auto known = shared->blocks.lock()) return known;
  }
  auto pattern = std::make_shared<const Csr<Index>>(block_pattern(device, grid, entries));
  if (shared != nullptr) *shared = {shared->packed, pattern, grid.shape.rows, grid.phase};
  return pattern;
}

std::optional<BlockGrid> find_blocks(Device& device, const CsrPattern& csr, Count first_row) {
  // Fill costs memory traffic that the saved indices must repay. The sample may have 10%, half of
  // what Storage accepts for the whole matrix.
  constexpr double kMostFill = 1.1;
  constexpr int kSizes = SampleBlocks::kLargestBlock - 1;
  Buffer<double> totals(device, Count{kSizes} * SampleBlocks::kSums);
  SampleBlocks sample{{csr, {}, 0}, first_row};
  reduce(device, SampleBlocks::kSize, sample, totals.data(), kSizes);
  const std::vector<double> sums = totals.to_host();
  for (int group = kSizes - 1; group >= 0; --group) {
    sample.prepare(group);
    const double* found = &sums[Count{group} * SampleBlocks::kSums];
    if (found[0] > 0 && found[1] * sample.grid.shape.size() <= kMostFill * found[0]) {
      sample.grid.shape.by_column = true;
      return sample.grid;
    }
  }
  return {};
}

int lanes_for_blocks(BlockShape shape, Index block_rows, Count blocks) {
  // More columns for each lane shorten the final sum across lanes, but leave less parallelism.
  constexpr Count kColumnsPerLane = 16;
  const Count typical = ceil_div(blocks * shape.columns, std::max(block_rows, 1));
  const auto wanted = static_cast<int>(
      std::clamp<Count>(ceil_div(typical, kColumnsPerLane), 1, kWarpSize / shape.rows));
  // Add the lanes that would otherwise be idle, with the same number of block rows in a warp.
  return kWarpSize / (kWarpSize / (wanted * shape.rows)) / shape.rows;
}

template <class T>
BlockRows<T>::BlockRows(Device& device, const CsrView<T>& csr, Index columns, const BlockGrid& grid,
                        std::shared_ptr<const Csr<Index>> pattern)
    : pattern_(std::move(pattern)),
      values_(device, pattern_->columns.size() * grid.shape.size()),
      view_{pattern_->view().pattern(),
            values_.data(),
            grid.shape,
            grid.phase,
            csr.rows,
            columns,
            lanes_for_blocks(grid.shape, pattern_->rows(), pattern_->columns.size())} {
  if (values_.size() > csr.entries) values_.zero();
  set_values(device, csr);
}

template <class T>
void BlockRows<T>::set_values(Device& device, const CsrView<T>& csr) {
  const BlockGrid grid{csr.pattern(), view_.shape, view_.phase};
  for_each_entry(device, csr.lines(),
                 ScatterIntoBlocks<T>{grid, csr.values, view_.blocks, false, values_.data()});
}

#define STRAKE_INSTANTIATE(T) template class BlockRows<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
