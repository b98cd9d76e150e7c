#pragma once

#include <span>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/sparse/fixed_unknowns.hpp"

namespace strake::detail {

/// Moves marks from the host through a permutation of vectors, as scalars of the type T.
/// permute(x) returns a Buffer with the image of x.
template <class T, class Permute>
Buffer<Mark> moved_marks(Device& device, std::span<const Mark> marks, Permute permute) {
  std::vector<T> numbers;
  numbers.reserve(marks.size());
  for (const Mark mark : marks) numbers.push_back(from_parts<T>(mark, 0));
  const auto given = Buffer<T>::from_host(device, numbers);
  std::vector<Mark> moved;
  for (const T number : permute(given.data()).to_host())
    moved.push_back(static_cast<Mark>(real_part(number)));
  return Buffer<Mark>::from_host(device, moved);
}

}  // namespace strake::detail
