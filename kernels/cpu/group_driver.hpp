// The CPU driver for kernels in which a group of lanes shares one row.
#pragma once

#include <array>
#include <cstddef>

#include "kernels/cpu/drivers.hpp"

namespace strake::detail::cpu {

/// The CPU's group always has one lane, whatever the shape asks for.
struct Group {
  static constexpr bool kIsOnGpu = false;
  void* scratch;

  static int lane() { return 0; }
  static constexpr int lanes() { return 1; }
  /// A barrier, after which every lane sees the others' earlier writes.
  static void sync() {}

  // Reductions and a broadcast over the group. Every lane gets the result.
  template <class V>
  static V sum(V value) {
    return value;
  }
  template <class V>
  static V max(V value) {
    return value;
  }
  template <class V>
  static V from(int /*lane*/, V value) {
    return value;
  }
  /// The sum over the earlier lanes.
  static Index sum_before(Index /*value*/) { return 0; }

  // Reductions over all groups of a warp, for a kernel that RunsInLockstep.
  static bool any_in_warp(bool value) { return value; }
  static Index most_in_warp(Index value) { return value; }

  // Atomic within the group, on its scratch memory. Each returns the value that was there before.
  static Index peek(const Index* place) { return *place; }
  static Index replace(Index* place, Index expected, Index value) {
    const Index before = *place;
    if (before == expected) *place = value;
    return before;
  }
};

template <class K>
[[gnu::flatten]] STRAKE_VECTORISED void run_groups(const K kernel, Count begin, Count end) {
  // A kernel may read a stale hint from it, which must not be uninitialised memory.
  alignas(16) std::array<std::byte, std::size_t{GroupShape::kMostScratchPerLane} * kWarpSize>
      scratch{};
  for (Count i = begin; i < end; ++i) kernel(static_cast<Index>(i), Group{scratch.data()});
}

template <class K>
void for_each_group(Device& device, Index n, GroupShape shape, const K& kernel) {
  launch(device, kernel, 0, [n, shape](const K& prepared, int threads) {
    over_pieces<0>(threads, n, kGrain / kWarpSize / shape.lanes,
                   [&](Count begin, Count end, Sums<0>&) { run_groups(prepared, begin, end); });
  });
}

}  // namespace strake::detail::cpu
