#include "dist/amg/sparse_product.hpp"

#include <algorithm>
#include <bit>

#include "kernels/amg/interpolation.hpp"
#include "kernels/amg/product_values.hpp"
#include "kernels/primitives.hpp"

namespace strake::detail {
namespace {

/// Collective. The halo of `columns`, which are renumbered so that it has no unused ghost.
Halo halo_of(Runtime& runtime, Partition nodes, const Numbering& numbering,
             Buffer<Index>& columns) {
  Device& device = runtime.device();
  Buffer<Count> used;
  if (numbering.ghost_count > 0) {
    Buffer<Index> places(device, numbering.ghost_count + 1);
    places.zero();
    for_each(device, columns.size(), MarkUsedGhosts{numbering.own, columns.data(), places.data()});
    used = {device, counts_to_offsets(device, places)};
    for_each(device, numbering.ghost_count,
             KeepMarked{places.data(), numbering.ghosts, used.data()});
  }
  Halo halo(runtime, std::move(nodes), std::move(used));
  if (halo.ghosts().size() < numbering.ghost_count) {
    for_each(device, columns.size(),
             Renumber{numbering, halo.numbering(), columns.data(), columns.data()});
  }
  return halo;
}

// With more for each lane, shared memory would limit how many of them a GPU runs.
constexpr Index kColumnsPerLane = 8;
constexpr Index kMostCapacity = kColumnsPerLane * kWarpSize;

template <class Terms>
void run(Device& device, Index rows, const DistinctColumns<Terms>& kernel) {
  for_each_group(device, rows,
                 {kernel.capacity / kColumnsPerLane, kernel.scratch_bytes(kernel.capacity)},
                 kernel);
}

/// Sizes the kernel for nearly all rows of a sample.
template <class Terms>
DistinctColumns<Terms> sized_for(Device& device, const Terms& terms, Index rows,
                                 Index column_count) {
  constexpr Index kSample = 256;
  DistinctColumns<Terms> kernel{terms, column_count, kMostCapacity, 1,
                                0,     nullptr,      nullptr,       nullptr};
  if (rows < 8 * kSample) {
    kernel.stride = std::min(kMostCapacity, column_count);
    return kernel;
  }
  Buffer<Index> counts(device, kSample);
  DistinctColumns<Terms> sampling = kernel;
  sampling.spacing = rows / kSample;
  sampling.offsets = counts.data();
  run(device, kSample, sampling);
  std::vector<Index> lengths = counts.to_host();
  std::ranges::sort(lengths);
  const Index usual = std::min(lengths[kSample - kSample / 64], kMostCapacity);
  kernel.capacity = static_cast<Index>(std::bit_ceil<unsigned>(std::max(usual, kColumnsPerLane)));
  kernel.stride = std::min(usual, 2 * lengths[kSample / 2]);
  return kernel;
}

}  // namespace

template <class Terms>
std::optional<ListedColumns> distinct_columns(Runtime& runtime, const Terms& terms, Index rows,
                                              Index column_count, Count most_entries) {
  Device& device = runtime.device();
  DistinctColumns<Terms> kernel = sized_for(device, terms, rows, column_count);
  kernel.stride =
      static_cast<Index>(std::min<Count>(kernel.stride, most_entries / std::max(rows, 1)));
  Buffer<Index> staged(device, Count{rows} * kernel.stride);
  ListedColumns listed{{device, rows + 1}, {}};
  kernel.staged = staged.data();
  kernel.offsets = listed.offsets.data();
  run(device, rows, kernel);
  const Count entries = sum_counts(device, listed.offsets);
  if (runtime.comm().sum(entries) > most_entries) return {};
  listed.columns = {device, to_index(entries, "entries in one matrix of multigrid")};
  counts_to_offsets(device, listed.offsets);
  kernel.columns = listed.columns.data();
  if (entries > 0) run(device, rows, kernel);
  return listed;
}

template std::optional<ListedColumns> distinct_columns(Runtime&, const AggregateTerms&, Index,
                                                       Index, Count);

std::optional<SparseProduct> SparseProduct::plan(const NodePattern& left, const NodePattern& right,
                                                 Count most_values, const Index* wanted) {
  Runtime& runtime = left.runtime();
  BorrowedRows rows(right, left.columns);
  const Numbering numbering = rows.columns();
  const int height = left.layout.height;
  const int width = right.layout.width;
  std::optional<ListedColumns> listed =
      distinct_columns(runtime, ProductTerms{left.layout, rows.layout(), wanted}, left.layout.rows,
                       numbering.own + numbering.ghost_count, most_values / height / width);
  if (!listed) return {};
  Halo halo = halo_of(runtime, right.columns.nodes(), numbering, listed->columns);
  rows.renumber(halo.numbering());
  return SparseProduct(left.layout, std::move(rows),
                       NodePattern::owning(left.rows, std::move(halo), std::move(listed->offsets),
                                           std::move(listed->columns), height, width));
}

template <class W>
Buffer<W> SparseProduct::values(const W* left, const W* right) const {
  const NodeLayout& product = pattern_.layout;
  const BorrowedRows::Values<W> right_values = right_.fetch(right);
  Buffer<W> values = pattern_.value_room<W>();

  // A lane for each value of a right row, and room for twice a typical row of the product.
  const auto entry_bytes = static_cast<int>(product.block_size() * sizeof(W) + sizeof(Index));
  const auto fixed_bytes = static_cast<int>(MultiplyBlocks<W>::staged_values(left_) * sizeof(W));
  const RoomyGroups groups = groups_holding<W>(2 * product.mean_length(), entry_bytes, fixed_bytes,
                                               lanes_for_rows(right_.layout(), 1).lanes);
  // A CPU thread has a warp's scratch memory to itself.
  using Scalars = MultiplyScalars<W>;
  const bool has_hints =
      pattern_.device().backend() == Backend::cpu &&
      groups.shape.scratch_bytes + Scalars::kHints * sizeof(typename Scalars::Hint) <=
          GroupShape::kMostScratchPerLane * kWarpSize;
  const auto multiply = [&]<class Kernel>() {
    for_each_group(pattern_.device(), product.entries > 0 ? product.rows : 0, groups.shape,
                   Kernel{left_, left, right_.layout(), right_values.all, product, groups.capacity,
                          values.data(), has_hints});
  };
  if (left_.block_size() * product.width == 1) {
    multiply.template operator()<MultiplyScalars<W>>();
  } else if (left_.has_solids() && product.has_solids()) {
    multiply.template operator()<MultiplySolids<W>>();
  } else {
    multiply.template operator()<MultiplyBlocks<W>>();
  }
  return values;
}

#define STRAKE_INSTANTIATE(W) template Buffer<W> SparseProduct::values(const W*, const W*) const;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
