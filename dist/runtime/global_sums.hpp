#pragma once

#include "dist/runtime/runtime.hpp"
#include "kernels/drivers.hpp"

namespace strake::detail {

/// Collective. A reduction's totals over all ranks, where this rank has `size` items. It allocates
/// and waits, so it is only for set-up code.
template <class K>
Sums<K::kSums> global_sums(Runtime& runtime, Count size, const K& kernel) {
  auto sums = reduce_to_host(runtime.device(), size, kernel);
  runtime.comm().sum_each(sums);
  return sums;
}

}  // namespace strake::detail
