// Vector kernels for columns with arbitrary strides. Those for for_each run over the elements of
// all columns at once, and those for reduce take one group for each column.
#pragma once

#include "kernels/vector/reductions.hpp"

namespace strake::detail {

template <class T>
struct Strided {
  T* data;
  Count rows;
  Count stride;
  Count leading;

  STRAKE_HD T& operator[](Count i) const { return data[i % rows * stride + i / rows * leading]; }
};

/// y = alpha·x + y, or y = alpha·x without reading y, or a bitwise copy y = x.
template <class T>
struct StridedUpdate {
  enum class Kind { axpy, scale, copy };
  Kind kind;
  T alpha;
  Strided<const T> x;
  Strided<T> y;

  struct Loaded {
    T x;
    T y;
  };
  [[nodiscard]] STRAKE_HD Loaded load(Count i) const {
    return {x[i], kind == Kind::axpy ? y[i] : T{}};
  }
  STRAKE_HD void operator()(Count i, Loaded in) const {
    if (kind == Kind::axpy) {
      y[i] = alpha * in.x + in.y;
    } else {
      y[i] = kind == Kind::scale ? alpha * in.x : in.x;
    }
  }
};

template <class T>
struct StridedDot {
  static constexpr int kSums = kParts<T>;
  Strided<const T> x;
  Strided<const T> y;

  STRAKE_HD bool prepare(Count column) {
    x.data += column * x.leading;
    y.data += column * y.leading;
    return true;
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    add_to(sums, 0, inner(x.data[i * x.stride], y.data[i * y.stride]));
  }
};

template <class T>
struct StridedNormSquares {
  static constexpr int kSums = ScaledSquares::kSums;
  Strided<const T> x;

  STRAKE_HD bool prepare(Count column) {
    x.data += column * x.leading;
    return true;
  }
  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    NormSquares<T>{}(i, x.data[i * x.stride], sums);
  }
};

}  // namespace strake::detail
