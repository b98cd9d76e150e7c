#pragma once

#include <strake/arrays.hpp>
#include <strake/matrix.hpp>

#include <cstdint>
#include <memory>
#include <string_view>

namespace strake {

/// A sparse matrix on one rank, in any format, on the host or the device. Every call is local, and
/// returns when its work is done. Copies share it.
template <class T>
class LocalMatrix {
 public:
  /// Uses the caller's dense or checkable arrays without a copy, after a check of their offsets and
  /// indices. They must outlive it, and only their values may change. Duplicates count as their
  /// sum.
  LocalMatrix(const Context& context, const SparseArrays<T>& arrays);
  /// A copy of this rank's rows with their global columns, as csr on the device.
  explicit LocalMatrix(const Matrix<T>& matrix);

  /// Its own arrays, not a copy.
  [[nodiscard]] SparseArrays<T> arrays() const;

  /// A sorted copy in another format, in the same memory.
  [[nodiscard]] LocalMatrix convert(std::string_view format, int base = 0) const;
  /// A copy in the same format.
  [[nodiscard]] LocalMatrix transfer(Memory memory) const;

  /// y = A·x, for vectors in the matrix's memory that do not overlap.
  void multiply(const T* x, T* y) const;

  /// Sets an entry of a csrlist matrix; a new one takes a spare slot. The indices count from 0.
  /// When the spare slots run out it makes more, and its arrays move.
  void insert(std::int64_t row, std::int64_t column, T value);

 private:
  friend struct detail::Access;
  struct State;
  explicit LocalMatrix(std::shared_ptr<State> state);
  std::shared_ptr<State> state_;
};

}  // namespace strake
