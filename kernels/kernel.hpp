// What kernel bodies and their drivers share. docs/extending.md describes a kernel's members.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels/scalar.hpp"

namespace strake::detail {

constexpr int kWarpSize = 32;

/// How many lanes cooperate on one item of for_each_group, and how much scratch memory they share.
struct GroupShape {
  /// A CUDA block of 256 threads may use 48 KiB of shared memory, which is 192 bytes each.
  static constexpr int kMostScratchPerLane = 192;
  int lanes;              ///< A power of two, up to a warp.
  int scratch_bytes = 0;  ///< A multiple of the alignment that the kernel needs.

  /// Enough lanes for each to take at most `per_lane` items of a typical row.
  static GroupShape sharing(Count items, Count rows, Count per_lane) {
    const Count wanted = ceil_div(items, std::max<Count>(rows, 1) * per_lane);
    return {static_cast<int>(std::bit_ceil<unsigned>(std::min<Count>(wanted, kWarpSize)))};
  }
  /// Enough lanes for so many items to keep a large GPU busy.
  static GroupShape filling_gpu(Count items) { return sharing(Count{1} << 18, items, 1); }
};

/// The running totals of a reduction. A complex total takes two adjacent elements.
template <int N>
using Sums = std::array<double, N>;

template <class W, std::size_t N>
STRAKE_HD void add_to(std::array<double, N>& sums, int place, W term) {
  sums[place] += real_part(term);
  if constexpr (kIsComplex<W>) sums[place + 1] += term.im;
}

template <class T>
STRAKE_HD Wide<T> read_sum(const double* sums) {
  return from_parts<Wide<T>>(sums[0], sums[kParts<T> - 1]);
}

// These concepts detect the optional members of a kernel.
template <class K>
concept Prepares = requires(K kernel) {
  kernel.prepare();
};
template <class K>
concept PreparesGroup = requires(K kernel) {
  kernel.prepare(0);
};
template <class K>
concept Finishes = requires(const K kernel) {
  kernel.finish(Sums<K::kSums>{});
};
template <class K>
concept LoadsAhead = requires(const K kernel) {
  kernel.load(0);
};
/// All groups of a warp take the same branches around their shuffles and barriers, by any_in_warp()
/// and most_in_warp(). Otherwise a GPU may run them one after the other. Spare groups in the last
/// warp repeat the last item.
template <class K>
concept RunsInLockstep = K::kIsInLockstep;

/// Lets a kernel read its scalars from device memory. Returns false if the stop flag is set or the
/// kernel has nothing to do.
template <class K>
STRAKE_HD bool begin_kernel(K& kernel, const int* stop_flag, [[maybe_unused]] int group = 0) {
  // prepare() runs even if the stop flag is set, so that its loads overlap the load of the flag.
  const bool is_running = stop_flag == nullptr || *stop_flag == 0;
  if constexpr (PreparesGroup<K>) {
    return kernel.prepare(group) && is_running;
  } else if constexpr (Prepares<K>) {
    return kernel.prepare() && is_running;
  } else {
    return is_running;
  }
}

/// Stores a reduction's totals or, where `out` is null, hands them to the kernel.
template <class K>
STRAKE_HD void deliver([[maybe_unused]] const K& kernel, const Sums<K::kSums>& totals, double* out,
                       int group) {
  if (out != nullptr) {
    for (int s = 0; s < K::kSums; ++s) out[group * K::kSums + s] = totals[s];
  } else if constexpr (Finishes<K>) {
    kernel.finish(totals);
  }
}

/// Calls kernel.finish in a separate launch, on totals that were stored and then summed over ranks.
template <class K>
struct FinishLater {
  K kernel;
  const double* totals;

  STRAKE_HD bool prepare() { return begin_kernel(kernel, nullptr); }
  STRAKE_HD void operator()(Count /*only*/) const {
    Sums<K::kSums> sums{};
    for (int s = 0; s < K::kSums; ++s) sums[s] = totals[s];
    kernel.finish(sums);
  }
};

/// A cache hint for the GPU: data loaded with `none` is evicted first.
enum class Reuse { likely, none };

/// Loads a value that no thread of the kernel writes. On the GPU it takes one instruction.
template <Reuse Expected = Reuse::likely, class V>
STRAKE_HD V read_only(const V* address) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_arithmetic_v<V> || std::is_same_v<V, uint2> || std::is_same_v<V, uint4>) {
    return Expected == Reuse::likely ? __ldg(address) : __ldcs(address);
  } else {
    static_assert(sizeof(V) == alignof(V) && (sizeof(V) == 8 || sizeof(V) == 16));
    using Bits = std::conditional_t<sizeof(V) == 8, uint2, uint4>;
    const Bits bits = read_only<Expected>(reinterpret_cast<const Bits*>(address));
    V value;
    memcpy(&value, &bits, sizeof(V));
    return value;
  }
#else
  return *address;
#endif
}

STRAKE_HD int count_bits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

STRAKE_HD bool has_lane(std::uint32_t lanes, int lane) { return ((lanes >> lane) & 1U) != 0; }

/// The number of bits in the mask `lanes` that lie below `lane`.
STRAKE_HD int lanes_before(std::uint32_t lanes, int lane) {
  return count_bits(lanes & ((1U << lane) - 1U));
}

/// std::lower_bound for host and device: the first position in [begin, end) of the ascending `keys`
/// that holds `key` or more.
template <class Key>
STRAKE_HD Index first_at_least(const Key* keys, Index begin, Index end, Count key) {
  if (begin >= end) return begin;
  // The search is branch-free, since the CPU would mispredict half the comparisons of random keys.
  for (Index length = end - begin; length > 1; length -= length / 2) {
    begin += keys[begin + length / 2 - 1] < key ? length / 2 : 0;
  }
  return begin + (keys[begin] < key ? 1 : 0);
}

}  // namespace strake::detail
