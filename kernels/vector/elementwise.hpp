// Kernels that treat each element of a vector on its own.
#pragma once

#include <cstdint>

#include "kernels/kernel.hpp"
#include "kernels/random.hpp"

namespace strake::detail {

/// y += alpha·x
template <class T>
struct Axpy {
  T alpha;
  const T* x;
  T* y;

  struct Loaded {
    T x;
    T y;
  };
  [[nodiscard]] STRAKE_HD Loaded load(Count i) const { return {x[i], y[i]}; }
  STRAKE_HD void operator()(Count i, Loaded in) const { y[i] = alpha * in.x + in.y; }
};

/// x *= alpha
template <class T>
struct Scale {
  T alpha;
  T* x;

  [[nodiscard]] STRAKE_HD T load(Count i) const { return x[i]; }
  STRAKE_HD void operator()(Count i, T value) const { x[i] = alpha * value; }
};

/// y = x. Unlike Device::copy, it obeys the stop flag.
template <class T>
struct Copy {
  const T* x;
  T* y;

  [[nodiscard]] STRAKE_HD T load(Count i) const { return x[i]; }
  STRAKE_HD void operator()(Count i, T value) const { y[i] = value; }
};

template <class T>
struct Fill {
  T value;
  T* x;

  STRAKE_HD void operator()(Count i) const { x[i] = value; }
};

/// Fills x with real and imaginary parts that are uniform in [−1, 1), and depend only on the seed
/// and the global row.
template <class T>
struct FillRandom {
  std::uint64_t seed;
  Count first_row;
  T* x;

  STRAKE_HD void operator()(Count i) const {
    const std::uint64_t key = splitmix64(seed) + 2 * static_cast<std::uint64_t>(first_row + i);
    x[i] = from_parts<T>(2 * uniform(key) - 1, 2 * uniform(key + 1) - 1);
  }
};

/// y = diag(d)·x
template <class T>
struct MultiplyElements {
  const T* d;
  const T* x;
  T* y;

  STRAKE_HD void operator()(Count i) const { y[i] = d[i] * x[i]; }
};

/// y = x[indices]
template <class T>
struct Gather {
  const Index* indices;
  const T* x;
  T* y;

  STRAKE_HD void operator()(Count i) const { y[i] = x[indices[i]]; }
};

}  // namespace strake::detail
