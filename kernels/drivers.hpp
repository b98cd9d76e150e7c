// The drivers, which run a kernel on the device's back end. They only enqueue work, except that
// reduce_to_host waits for it.
#pragma once

#include <algorithm>

#include "kernels/buffer.hpp"
#include "kernels/cpu/drivers.hpp"
#include "kernels/cpu/group_driver.hpp"
#include "kernels/cpu/ordered_drivers.hpp"
#include "kernels/cpu/row_drivers.hpp"
#include "kernels/cuda/drivers.hpp"

#define STRAKE_ON_BACKEND(driver, device, ...)                                       \
  if constexpr (cuda::kBuilt) {                                                      \
    if (device.backend() == Backend::cuda) return cuda::driver(device, __VA_ARGS__); \
  }                                                                                  \
  cpu::driver(device, __VA_ARGS__)

namespace strake::detail {

/// kernel(i) for each i in [0, n).
template <class K>
void for_each(Device& device, Count n, const K& kernel) {
  if (n == 0) return;
  STRAKE_ON_BACKEND(for_each, device, n, kernel);
}

/// kernel(i, warp) for each i in [0, n), with 32 lanes that work together.
template <class K>
void for_each_warp(Device& device, Count n, const K& kernel) {
  if (n == 0) return;
  STRAKE_ON_BACKEND(for_each_warp, device, n, kernel);
}

/// kernel(i, group) for each i in [0, n); see cpu::Group. It is meant for set-up code, and ignores
/// the stop flag.
template <class K>
void for_each_group(Device& device, Index n, GroupShape shape, const K& kernel) {
  static_assert(!Prepares<K> && !PreparesGroup<K>);
  if (n == 0) return;
  const StopFlagScope unstoppable(device, nullptr);
  STRAKE_ON_BACKEND(for_each_group, device, n, shape, kernel);
}

/// kernel(line, entry) for each entry of compressed rows or columns, which are called lines. The
/// work is divided by entries, so it is balanced whatever the lines' lengths.
template <class I, class K>
void for_each_entry(Device& device, const Offsets<I>& offsets, const K& kernel) {
  if (offsets.entries == 0) return;
  STRAKE_ON_BACKEND(for_each_entry, device, offsets, kernel);
}

/// kernel(i, sums) for each i in [0, n), summed in a fixed order. `groups` independent reductions
/// share one launch. The totals go to `out` or, if that is null, to kernel.finish.
template <class K>
void reduce(Device& device, Count n, const K& kernel, double* out, int groups = 1) {
  STRAKE_ON_BACKEND(reduce, device, n, kernel, out, groups);
}

/// kernel(row, sum, sums) for each row, where sum adds K::term(a, kernel.x[column]) over its
/// entries.
template <class Storage, class K>
void for_each_row(Device& device, const Storage& matrix, const K& kernel) {
  STRAKE_ON_BACKEND(for_each_row, device, matrix, kernel);
}

/// The same for a multivector, where make(c) gives the kernel for column c. Several columns share
/// each pass over the matrix.
template <class Storage, class Make>
void for_each_row(Device& device, const Storage& matrix, Count columns, Make make) {
  if (columns == 1) return for_each_row(device, matrix, make(0));
  MultiColumnKernel<decltype(make(0))> multi_column{};
  for (Count first = 0; first < columns; first += multi_column.kWidth) {
    multi_column.count = static_cast<int>(std::min<Count>(columns - first, multi_column.kWidth));
    for (int c = 0; c < multi_column.kWidth; ++c)
      multi_column.columns[c] = make(first + std::min(c, multi_column.count - 1));
    for_each_row(device, matrix, multi_column);
  }
}

/// For each i, state = kernel.begin(i), and then kernel.advance(state) until it returns true. An
/// item may wait for a value that an earlier one publishes; see kernels/handover.hpp.
template <class K>
void for_each_in_order(Device& device, const Levels& levels, const K& kernel) {
  if (levels.size == 0) return;
  STRAKE_ON_BACKEND(for_each_in_order, device, levels, kernel);
}

/// kernel(i, warp) for each i. The whole warp may wait for what an earlier i publishes.
template <class K>
void for_each_warp_in_order(Device& device, const Levels& levels, const K& kernel) {
  if (levels.size == 0) return;
  STRAKE_ON_BACKEND(for_each_warp_in_order, device, levels, kernel);
}

/// Runs a Substitute kernel. On the GPU, the elements of `known` that it will compute must hold
/// pending() beforehand.
template <class K>
void substitute(Device& device, const Levels& levels, const K& kernel) {
  if (levels.size == 0) return;
  STRAKE_ON_BACKEND(substitute, device, levels, kernel);
}

/// Returns a reduction's totals on the host. It allocates and waits, so it is only for set-up code.
template <class K>
Sums<K::kSums> reduce_to_host(Device& device, Count n, const K& kernel) {
  Buffer<double> totals(device, K::kSums);
  reduce(device, n, kernel, totals.data());
  Sums<K::kSums> sums{};
  device.download(sums.data(), totals.data(), sizeof(sums));
  return sums;
}

}  // namespace strake::detail
