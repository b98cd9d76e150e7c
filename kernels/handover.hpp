// Passes values between the threads of a running kernel. A value is its own ready flag: its
// location holds the sentinel pending() until the producer calls publish(), and consumers poll it
// with peek(). The CPU's drivers run producers first, so no CPU thread ever waits.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/scalar.hpp"

namespace strake::detail {

template <class V>
using BitsOf = std::conditional_t<sizeof(V) == 4, std::uint32_t, std::uint64_t>;

template <class To, class From>
STRAKE_HD To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

/// The sentinel has all bits set, which is −1 as an index and one particular NaN as a scalar.
template <class V>
STRAKE_HD V pending() {
  if constexpr (kIsComplex<V>) {
    return {pending<Real<V>>(), pending<Real<V>>()};
  } else {
    return same_bits<V>(~BitsOf<V>{0});
  }
}

/// Tests both parts of a complex number, since they are published separately.
template <class V>
STRAKE_HD bool is_pending(V value) {
  if constexpr (kIsComplex<V>) {
    return is_pending(value.re) || is_pending(value.im);
  } else {
    return same_bits<BitsOf<V>>(value) == ~BitsOf<V>{0};
  }
}

/// A load that sees the writes of other thread blocks, which a cached load could miss.
template <class V>
STRAKE_HD V peek(const V* place) {
  if constexpr (kIsComplex<V>) {
    return {peek(&place->re), peek(&place->im)};
  } else {
#ifdef __CUDA_ARCH__
    BitsOf<V> bits;
    if constexpr (sizeof(V) == 4) {
      asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(bits) : "l"(place) : "memory");
    } else {
      asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(bits) : "l"(place) : "memory");
    }
    return same_bits<V>(bits);
#else
    return *place;
#endif
  }
}

/// Stores a value for peek(). A value with the sentinel's bits is stored as a different NaN, so
/// that no data can make a consumer wait forever.
template <class V>
STRAKE_HD void publish(V* place, V value) {
  if constexpr (kIsComplex<V>) {
    publish(&place->re, value.re);
    publish(&place->im, value.im);
  } else {
    const auto bits = same_bits<BitsOf<V>>(value) >> (is_pending(value) ? 1U : 0U);
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(V) == 4) {
      asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" ::"l"(place), "r"(bits) : "memory");
    } else {
      asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(place), "l"(bits) : "memory");
    }
#else
    *place = same_bits<V>(bits);
#endif
  }
}

// The back-off between two polls, in nanoseconds. Without it, the waiting warps of a full GPU take
// all the issue slots from the few that could proceed, and the work takes ten times as long. A
// longer pause frees more slots, but adds latency to each dependency.
constexpr unsigned kShortPause = 200;
constexpr unsigned kLongPause = 800;

STRAKE_HD void pause_for([[maybe_unused]] unsigned nanoseconds) {
#ifdef __CUDA_ARCH__
  __nanosleep(nanoseconds);
#endif
}

/// Call this before publish() and after peek() to make the producer's earlier ordinary writes
/// visible to the consumer too.
STRAKE_HD void fence() {
#ifdef __CUDA_ARCH__
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
#endif
}

}  // namespace strake::detail
