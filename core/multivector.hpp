#pragma once

#include "kernels/buffer.hpp"

namespace strake::detail {

/// A view of this rank's rows of several vectors, in column-major device memory that it does not
/// own.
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

/// A multivector that owns its memory.
template <class T>
class MultiVector : public MultiVectorView<T> {
 public:
  MultiVector() : MultiVectorView<T>{nullptr} {}
  MultiVector(Device& device, Count rows, Count width)
      : MultiVectorView<T>{nullptr, width, width > 1 ? padded(rows) : rows},
        storage_(device, this->stride * width) {
    this->data = storage_.data();
  }

  void zero() { storage_.zero(); }

 private:
  /// Pads a column to an odd multiple of 32 elements. With a stride that is a large power of two,
  /// all columns would map to the same cache sets.
  static Count padded(Count rows) { return rows > 0 ? (ceil_div(rows, 32) | 1) * 32 : 0; }

  Buffer<T> storage_;
};

}  // namespace strake::detail
