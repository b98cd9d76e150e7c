#pragma once

#include "kernels/buffer.hpp"

namespace strake::detail {

/// Columns of this rank's rows, in device memory that someone else owns.
template <class T>
struct MultiVectorView {
  T* data;
  Count columns = 1;
  Count stride = 0;

  T* operator[](Count j) const { return data + j * stride; }
  [[nodiscard]] MultiVectorView from_row(Count row) const { return {data + row, columns, stride}; }
  operator MultiVectorView<const T>() const requires(!std::is_const_v<T>) {
    return {data, columns, stride};
  }
};

/// A block that owns its memory.
template <class T>
class MultiVector : public MultiVectorView<T> {
 public:
  MultiVector() : MultiVectorView<T>{nullptr} {}
  MultiVector(Device& device, Count rows, Count width)
      : MultiVectorView<T>{nullptr, width, width > 1 ? padded(rows) : rows},
        room_(device, this->stride * width) {
    this->data = room_.data();
  }

  void zero() { room_.zero(); }

 private:
  /// An odd number of cache lines, so that the columns do not compete for places in a cache.
  static Count padded(Count rows) { return rows > 0 ? (ceil_div(rows, 32) | 1) * 32 : 0; }

  Buffer<T> room_;
};

}  // namespace strake::detail
