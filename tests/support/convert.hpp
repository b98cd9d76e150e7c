// Converts between the reference's types and Strake's, and distributes them over the ranks.
#pragma once

#include <algorithm>

#include "tests/support/reference.hpp"
#include "tests/support/world.hpp"

namespace strake::test {

template <class T>
constexpr bool kComplexScalar = kIsComplex<Native<T>>;
template <class T>
constexpr double kUnit = kEpsilon<Native<T>>;

template <class T>
T rounded(Exact value) {
  using R = Real<Native<T>>;
  if constexpr (kComplexScalar<T>) {
    return T(static_cast<R>(value.real()), static_cast<R>(value.imag()));
  } else {
    return static_cast<T>(value.real());
  }
}

template <class T>
Exact exact(T value) {
  if constexpr (kIsComplex<T>) {
    return {value.re, value.im};
  } else {
    return static_cast<Exact>(value);
  }
}

template <class T>
std::vector<T> rounded(const Column& x) {
  std::vector<T> values(x.size());
  std::transform(x.begin(), x.end(), values.begin(), [](Exact v) { return rounded<T>(v); });
  return values;
}

template <class T>
Column exact(const std::vector<T>& values) {
  Column x(values.size());
  std::transform(values.begin(), values.end(), x.begin(), [](T v) { return exact(v); });
  return x;
}

template <class T>
Buffer<T> upload(const Column& x) {
  return Buffer<T>::from_host(device(), rounded<T>(x));
}

template <class T>
Column download(const Buffer<T>& values) {
  return exact(values.to_host());
}

inline Column part_of(const Column& x, Count first, Count size) {
  return {x.begin() + first, x.begin() + first + size};
}

/// The rows [first, end) of a reference matrix in CSR.
template <class T, class I = Count>
struct Rows {
  Rows(const Reference& a, Count first, Count end) {
    for (Count i = first; i < end; ++i) {
      for (const auto& [j, value] : a.rows[i]) {
        columns.push_back(static_cast<I>(j));
        values.push_back(rounded<T>(value));
      }
      offsets.push_back(static_cast<I>(columns.size()));
    }
  }

  std::vector<I> offsets{0};
  std::vector<I> columns;
  std::vector<T> values;
};

template <class T>
Matrix<T> distribute(const Reference& a, const Partition& rows, const Context& on = context()) {
  const Rows<T> own(a, rows.first(on.rank()), rows.end(on.rank()));
  return {on, a.cols, own.offsets, own.columns, own.values};
}

template <class T>
Matrix<T> distribute(const Reference& a, const Context& on = context()) {
  return distribute<T>(a, Partition::even(a.size(), on.ranks()), on);
}

/// A random partition, whose parts are uneven and often empty.
inline Partition random_partition(Random& random, Count total) {
  std::vector<Count> starts{0, total};
  for (int r = 1; r < comm().size(); ++r) {
    starts.push_back(random.below(3) == 0 ? starts.back() : random.below(total + 1));
  }
  std::sort(starts.begin(), starts.end());
  return Partition(starts);
}

template <class T>
Vectors<T> distribute(const Matrix<T>& matrix, const std::vector<Column>& columns) {
  std::vector<T> values;
  for (const Column& column : columns) {
    const auto own = rounded<T>(part_of(column, matrix.first_row(), matrix.local_rows()));
    values.insert(values.end(), own.begin(), own.end());
  }
  return Vectors<T>::from_host(matrix, values, std::ssize(columns));
}

/// Concatenates all ranks' parts of one column.
inline Column gather(const Column& own, HostCommunicator& ranks = comm()) {
  return ranks.concatenate(own);
}

template <class T>
Column gather(const Vectors<T>& vectors, Count column = 0) {
  const auto& inside = Access::state(vectors).vectors;
  const Count rows = inside.local_rows();
  return gather(part_of(exact(vectors.to_host()), column * rows, rows), inside.runtime.comm());
}

}  // namespace strake::test
