// The form in which the sparse algebra works: each rank's rows as one matrix of nodes, with the
// own and the ghost columns in one numbering. The values are kept apart from the pattern, so that a
// symbolic phase runs once and a numeric phase runs for each set of values. NodeRows converts a
// DistMatrix to this form, and ResultMatrix converts back.
#pragma once

#include <utility>

#include "core/formats/shared_patterns.hpp"
#include "dist/matrix/halo.hpp"
#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {

/// Enough lanes for each to take about `per_lane` values of a scalar row.
inline GroupShape lanes_for_rows(const NodeLayout& layout, Count per_lane = 4) {
  return GroupShape::sharing(Count{layout.entries} * layout.width, layout.rows, per_lane);
}

struct ScratchGroups {
  GroupShape shape;
  Index capacity;  ///< The items that fit in one group's scratch memory.
};

/// Groups of lanes whose scratch memory holds `fixed_bytes` and the wanted number of items, or as
/// many items as a whole warp can hold. The memory is aligned for W.
template <class W>
ScratchGroups groups_holding(Count wanted, int item_bytes, int fixed_bytes, int least_lanes) {
  constexpr Count kAlignment = sizeof(W);
  constexpr Count kPerLane = GroupShape::kMostScratchPerLane;
  const Count wanted_bytes = fixed_bytes + std::max<Count>(wanted, 1) * item_bytes;
  const int lanes = std::max(least_lanes, GroupShape::sharing(wanted_bytes, 1, kPerLane).lanes);
  const Count capacity = (std::min(wanted_bytes, lanes * kPerLane) - fixed_bytes) / item_bytes;
  const Count bytes = ceil_div(fixed_bytes + capacity * item_bytes, kAlignment) * kAlignment;
  return {{lanes, static_cast<int>(bytes)}, static_cast<Index>(capacity)};
}

/// What a conversion does with the remainders of a matrix in single precision; see DistMatrix.
enum class Remainders { dropped, kept };

struct NodePattern {
  Partition rows;
  Halo columns;
  NodeLayout layout;
  /// These hold the layout's arrays. They are empty if the layout points into a DistMatrix.
  Buffer<Index> offset_storage;
  Buffer<Index> column_storage;
  /// Not null if the entries in own columns have the pattern of a DistMatrix's local block.
  SharedPatterns* local_patterns = nullptr;
  mutable std::optional<Count> known_entries = {};

  /// The layout of these arrays. Throws if its values are too many to index.
  static NodeLayout layout_of(const Buffer<Index>& offsets, const Buffer<Index>& indices,
                              int height, int width) {
    const NodeLayout made{{static_cast<Index>(offsets.size() - 1), offsets.data(), indices.data()},
                          static_cast<Index>(indices.size()),
                          height,
                          width};
    to_index(made.value_count(), "entries of a derived matrix");
    return made;
  }
  static NodePattern owning(Partition row_nodes, Halo halo, Buffer<Index> offsets,
                            Buffer<Index> indices, int height = 1, int width = 1) {
    const NodeLayout owned = layout_of(offsets, indices, height, width);
    return {std::move(row_nodes), std::move(halo), owned, std::move(offsets), std::move(indices)};
  }

  [[nodiscard]] Runtime& runtime() const { return columns.runtime(); }
  [[nodiscard]] Device& device() const { return runtime().device(); }
  [[nodiscard]] Index scalar_rows() const { return layout.rows * layout.height; }
  [[nodiscard]] Count total_scalar_rows() const { return rows.total() * layout.height; }
  /// Collective at its first call.
  [[nodiscard]] Count total_entries() const {
    if (!known_entries) known_entries = runtime().comm().sum(layout.entries);
    return *known_entries;
  }
  [[nodiscard]] Count total_values() const { return total_entries() * layout.block_size(); }

  template <class W>
  [[nodiscard]] Buffer<W> value_storage() const {
    return {device(), layout.value_count()};
  }
  /// Runs kernel(row, group) for each row of nodes.
  template <class K>
  void each_row(const K& kernel, Count per_lane = 4) const {
    for_each_group(device(), layout.rows, lanes_for_rows(layout, per_lane), kernel);
  }
};

}  // namespace strake::detail
