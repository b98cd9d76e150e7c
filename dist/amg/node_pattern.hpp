// The pattern of a distributed matrix of nodes. Its values are kept apart, so that they can change.
#pragma once

#include <utility>

#include "dist/amg/halo.hpp"
#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {

/// Enough lanes for each to take about `per_lane` values of a row of scalars.
inline GroupShape lanes_for_rows(const NodeLayout& layout, Count per_lane = 4) {
  return GroupShape::sharing(Count{layout.entries} * layout.width, layout.rows, per_lane);
}

struct RoomyGroups {
  GroupShape shape;
  Index capacity;
};

/// Groups whose scratch memory has `fixed_bytes`, and room for the wanted number of items or as
/// many as a warp can hold. It is aligned for W.
template <class W>
RoomyGroups groups_holding(Count wanted, int item_bytes, int fixed_bytes, int least_lanes) {
  constexpr Count kAlignment = sizeof(W);
  constexpr Count kPerLane = GroupShape::kMostScratchPerLane;
  const Count wanted_bytes = fixed_bytes + std::max<Count>(wanted, 1) * item_bytes;
  const int lanes = std::max(least_lanes, GroupShape::sharing(wanted_bytes, 1, kPerLane).lanes);
  const Count capacity = (std::min(wanted_bytes, lanes * kPerLane) - fixed_bytes) / item_bytes;
  const Count bytes = ceil_div(fixed_bytes + capacity * item_bytes, kAlignment) * kAlignment;
  return {{lanes, static_cast<int>(bytes)}, static_cast<Index>(capacity)};
}

struct NodePattern {
  Partition rows;
  Halo columns;
  NodeLayout layout;
  /// These hold the layout's arrays, unless those are the system's own.
  Buffer<Index> offset_room;
  Buffer<Index> column_room;

  static NodePattern owning(Partition row_nodes, Halo halo, Buffer<Index> offsets,
                            Buffer<Index> indices, int height, int width) {
    const NodeLayout owned{{static_cast<Index>(offsets.size() - 1), offsets.data(), indices.data()},
                           static_cast<Index>(indices.size()),
                           height,
                           width};
    to_index(owned.value_count(), "entries in one matrix of multigrid");
    return {std::move(row_nodes), std::move(halo), owned, std::move(offsets), std::move(indices)};
  }

  [[nodiscard]] Runtime& runtime() const { return columns.runtime(); }
  [[nodiscard]] Device& device() const { return runtime().device(); }
  [[nodiscard]] Index scalar_rows() const { return layout.rows * layout.height; }
  [[nodiscard]] Count total_scalar_rows() const { return rows.total() * layout.height; }
  /// Collective.
  [[nodiscard]] Count total_values() const { return runtime().comm().sum(layout.value_count()); }

  template <class W>
  [[nodiscard]] Buffer<W> value_room() const {
    return {device(), layout.value_count()};
  }
  template <class K>
  void each_row(const K& kernel, Count per_lane = 4) const {
    for_each_group(device(), layout.rows, lanes_for_rows(layout, per_lane), kernel);
  }
};

}  // namespace strake::detail
