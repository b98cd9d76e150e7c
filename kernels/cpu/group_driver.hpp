// The CPU driver for kernels in which a group of lanes shares one row.
#pragma once

#include <array>
#include <cstddef>

#include "kernels/cpu/drivers.hpp"

namespace strake::detail::cpu {

/// The CPU's group always has one lane, whatever the shape asks for.
struct Group {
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

  // Atomic within the group, on its scratch memory. Each returns the value that was there before.
  static Index peek(const Index* place) { return *place; }
  static Index increment(Index* count) { return (*count)++; }
  static Index replace(Index* place, Index expected, Index value) {
    const Index before = *place;
    if (before == expected) *place = value;
    return before;
  }
};

template <class K>
[[gnu::flatten]] STRAKE_VECTORISED void run_groups(const K kernel, Count begin, Count end) {
  alignas(16) std::array<std::byte, std::size_t{GroupShape::kMostScratchPerLane} * kWarpSize>
      scratch;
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
