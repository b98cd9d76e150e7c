/// @file
/// Vector operations on the caller's arrays, over all columns in one launch. Every call is local,
/// and returns when its work is done. x and y have the same shape and memory, and do not overlap.
#pragma once

#include <strake/arrays.hpp>

#include <cstdint>
#include <type_traits>
#include <vector>

namespace strake {

/// Element (i, j) is data[i·stride + j·leading].
template <class T>
struct DenseView {
  T* data = nullptr;  ///< Aligned to sizeof(T).
  Memory memory = Memory::host;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  std::int64_t leading = 0;  ///< 0 stands for rows·stride.
  std::int64_t stride = 1;

  operator DenseView<const T>() const requires(!std::is_const_v<T>) {
    return {data, memory, rows, columns, leading, stride};
  }
};

/// Takes a view of T or of const T.
template <class T>
using ReadView = std::type_identity_t<DenseView<const T>>;

/// y += alpha·x
template <class T>
void axpy(const Context& context, std::type_identity_t<T> alpha, ReadView<T> x, DenseView<T> y);

/// x *= alpha
template <class T>
void scale(const Context& context, std::type_identity_t<T> alpha, DenseView<T> x);

/// y = x
template <class T>
void copy(const Context& context, ReadView<T> x, DenseView<T> y);

/// xᴴy for each column. Name the type: dot<double>(context, x, y).
template <class T>
std::vector<T> dot(const Context& context, ReadView<T> x, ReadView<T> y);

/// Each column's 2-norm, without overflow on the way.
template <class T>
std::vector<double> column_norms(const Context& context, ReadView<T> x);

}  // namespace strake
