// Integer atomics for host and device. Floating-point atomics are left out on purpose, since their
// sums would depend on the order of the threads.
#pragma once

#include <atomic>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// The 64-bit type that CUDA's atomics are declared for.
using Bits64 = unsigned long long;

// Each returns the value that was there before.

STRAKE_HD Index atomic_add(Index* total, Index term) {
#ifdef __CUDA_ARCH__
  return atomicAdd(total, term);
#else
  return std::atomic_ref(*total).fetch_add(term, std::memory_order_relaxed);
#endif
}

/// Compare-and-swap.
STRAKE_HD Index atomic_cas(Index* place, Index expected, Index value) {
#ifdef __CUDA_ARCH__
  return atomicCAS(place, expected, value);
#else
  std::atomic_ref(*place).compare_exchange_strong(expected, value, std::memory_order_relaxed);
  return expected;
#endif
}

template <class V>
STRAKE_HD V atomic_min(V* least, V value) {
#ifdef __CUDA_ARCH__
  return atomicMin(least, value);
#else
  const std::atomic_ref shared(*least);
  V before = shared.load(std::memory_order_relaxed);
  while (value < before &&
         !shared.compare_exchange_weak(before, value, std::memory_order_relaxed)) {
  }
  return before;
#endif
}

/// An atomic maximum. It reads first, so it is cheap when most values are not a new maximum.
STRAKE_HD void atomic_max(Index* most, Index value) {
#ifdef __CUDA_ARCH__
  if (value > *most) atomicMax(most, value);
#else
  const std::atomic_ref shared(*most);
  Index before = shared.load(std::memory_order_relaxed);
  while (value > before &&
         !shared.compare_exchange_weak(before, value, std::memory_order_relaxed)) {
  }
#endif
}

}  // namespace strake::detail
