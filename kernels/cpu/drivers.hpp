// The OpenMP drivers for kernels over a range.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/cpu/cpu_device.hpp"
#include "kernels/sparse/views.hpp"

// Compiles a second, AVX2 version of a hot loop, chosen at load time. FMA is left out so that both
// versions give the same bits.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && \
    !defined(__SANITIZE_ADDRESS__)
#define STRAKE_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define STRAKE_VECTORISED
#endif

namespace strake::detail::cpu {

/// The fewest elements in a parallel piece. Smaller pieces would not repay OpenMP's fork and join.
constexpr Count kGrain = 4096;

/// Calls work(begin, end, sums) on pieces of [0, n) in parallel, and totals their sums. The pieces
/// depend on n and `grain` alone, so the bits do not depend on the number of threads.
template <int N, class Work>
Sums<N> over_pieces(int threads, Count n, Count grain, const Work& work) {
  // The cap keeps the partial sums on the stack, and still leaves pieces for hundreds of threads.
  constexpr Count kMostPieces = 512;
  const Count length = std::max(grain, ceil_div(n, kMostPieces));
  const Count pieces = ceil_div(n, length);
  Sums<N> totals{};
  if (pieces <= 1) {
    work(Count{0}, n, totals);
    return totals;
  }
  std::array<Sums<N>, kMostPieces> partial;
#pragma omp parallel for schedule(static) num_threads(threads)
  for (Count piece = 0; piece < pieces; ++piece) {
    Sums<N> sums{};
    work(piece * length, std::min(n, (piece + 1) * length), sums);
    partial[piece] = sums;
  }
  for (Count piece = 0; piece < pieces; ++piece) {
    for (int s = 0; s < N; ++s) totals[s] += partial[piece][s];
  }
  return totals;
}

/// Enqueues run(prepared kernel, threads), which is skipped if the device's stop flag is set.
template <class K, class Run>
void launch(Device& device, const K& kernel, int group, Run run) {
  CpuDevice& cpu = CpuDevice::from(device);
  cpu.enqueue([kernel, group, run, stop_flag = cpu.stop_flag(), threads = cpu.threads()] {
    K prepared = kernel;
    if (begin_kernel(prepared, stop_flag, group)) run(prepared, threads);
  });
}

template <class K, class... Totals>
[[gnu::always_inline]] inline void run_element(const K& kernel, Count i, Totals&... sums) {
  if constexpr (LoadsAhead<K>) {
    kernel(i, kernel.load(i), sums...);
  } else {
    kernel(i, sums...);
  }
}

// The kernel is passed by value so that the compiler knows no store can change its members.
template <class K>
STRAKE_VECTORISED void run_range(const K kernel, Count begin, Count end) {
  for (Count i = begin; i < end; ++i) run_element(kernel, i);
}

template <class K>
STRAKE_VECTORISED void reduce_range(const K kernel, Count begin, Count end, Sums<K::kSums>& sums) {
  // Four independent accumulators hide the latency of the additions. A kernel with many sums has
  // enough of them already.
  constexpr int kAccumulators = K::kSums > 4 ? 1 : 4;
  std::array<Sums<K::kSums>, kAccumulators> accumulators{};
  Count i = begin;
  for (; i + kAccumulators <= end; i += kAccumulators) {
#pragma GCC unroll 4
    for (int acc = 0; acc < kAccumulators; ++acc) run_element(kernel, i + acc, accumulators[acc]);
  }
  for (; i < end; ++i) run_element(kernel, i, accumulators[0]);
  for (const auto& acc : accumulators) {
    for (int s = 0; s < K::kSums; ++s) sums[s] += acc[s];
  }
}

template <class K>
void for_each(Device& device, Count n, const K& kernel) {
  launch(device, kernel, 0, [n](const K& prepared, int threads) {
    over_pieces<0>(threads, n, kGrain,
                   [&](Count begin, Count end, Sums<0>&) { run_range(prepared, begin, end); });
  });
}

template <class K>
void reduce(Device& device, Count n, const K& kernel, double* out, int groups) {
  for (int group = 0; group < groups; ++group) {
    launch(device, kernel, group, [n, out, group](const K& prepared, int threads) {
      const auto totals = over_pieces<K::kSums>(
          threads, n, kGrain,
          [&](Count begin, Count end, auto& sums) { reduce_range(prepared, begin, end, sums); });
      deliver(prepared, totals, out, group);
    });
  }
}

template <class I, class K>
void run_entries(const Offsets<I> offsets, const K kernel, Index entry, Index end) {
  for (Index line = offsets.line_of(entry); entry < end; ++line) {
    for (const Index stop = std::min(offsets.begin(line + 1), end); entry < stop; ++entry) {
      if constexpr (LoadsAhead<K>) {
        kernel(line, entry, kernel.load(entry));
      } else {
        kernel(line, entry);
      }
    }
  }
}

template <class I, class K>
void for_each_entry(Device& device, const Offsets<I>& offsets, const K& kernel) {
  launch(device, kernel, 0, [offsets](const K& prepared, int threads) {
    over_pieces<0>(threads, offsets.entries, kGrain, [&](Count begin, Count end, Sums<0>&) {
      run_entries(offsets, prepared, static_cast<Index>(begin), static_cast<Index>(end));
    });
  });
}

/// Emulates a warp on one thread, a lane at a time.
struct Warp {
  /// A variable that each lane has its own copy of.
  template <class V>
  using PerLane = std::array<V, kWarpSize>;

  template <class F>
  void each(F work) const {
    for (int lane = 0; lane < kWarpSize; ++lane) work(lane);
  }
  template <class F>
  void once(F work) const {
    work();
  }
  /// A barrier, after which every lane sees the others' earlier writes.
  void sync() const {}
  template <class F>
  [[nodiscard]] Index min(F value) const {
    Index least = value(0);
    for (int lane = 1; lane < kWarpSize; ++lane) least = std::min(least, value(lane));
    return least;
  }
  template <class F>
  [[nodiscard]] std::uint32_t ballot(F test) const {
    std::uint32_t lanes = 0;
    for (int lane = 0; lane < kWarpSize; ++lane) lanes |= (test(lane) ? 1U : 0U) << lane;
    return lanes;
  }
};

template <class K>
[[gnu::flatten]] STRAKE_VECTORISED void run_warps(const K kernel, Count begin, Count end) {
  for (Count i = begin; i < end; ++i) kernel(i, Warp{});
}

template <class K>
void for_each_warp(Device& device, Count n, const K& kernel) {
  launch(device, kernel, 0, [n](const K& prepared, int threads) {
    over_pieces<0>(threads, n, kGrain / kWarpSize,
                   [&](Count begin, Count end, Sums<0>&) { run_warps(prepared, begin, end); });
  });
}

}  // namespace strake::detail::cpu
