// How one thread of a kernel hands a value to another that waits for it. The value is its own
// signal: its place holds "pending" until then. The CPU's drivers never make a thread wait.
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

/// All bits set: −1 as an index, and one NaN among many as a scalar.
template <class V>
STRAKE_HD V pending() {
  if constexpr (kIsComplex<V>) {
    return {pending<Real<V>>(), pending<Real<V>>()};
  } else {
    return same_bits<V>(~BitsOf<V>{0});
  }
}

/// The parts of a complex number may arrive one by one.
template <class V>
STRAKE_HD bool is_pending(V value) {
  if constexpr (kIsComplex<V>) {
    return is_pending(value.re) || is_pending(value.im);
  } else {
    return same_bits<BitsOf<V>>(value) == ~BitsOf<V>{0};
  }
}

/// Reads past the caches that other threads' writes do not reach.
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

/// The NaN that means "pending" is written as another NaN, so no data can make a reader wait on.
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

// Between two looks, in nanoseconds. Without a pause, a full GPU's waiting warps take all the issue
// slots from the few that could go on, and the work takes ten times as long.
constexpr unsigned kShortPause = 200;
constexpr unsigned kLongPause = 800;

STRAKE_HD void pause_for([[maybe_unused]] unsigned nanoseconds) {
#ifdef __CUDA_ARCH__
  __nanosleep(nanoseconds);
#endif
}

/// Before publish() and after peek(), it hands over the writer's earlier plain writes too.
STRAKE_HD void fence() {
#ifdef __CUDA_ARCH__
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
#endif
}

}  // namespace strake::detail
