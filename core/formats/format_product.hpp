#pragma once

#include <optional>

#include "core/formats/row_slots.hpp"

namespace strake::detail {

/// Computes y = A·x in A's own format. A format that is not stored by rows gets a row-wise index of
/// its slots, so that no sum depends on the order of atomics.
template <class T>
class FormatProduct {
 public:
  FormatProduct(Device& device, const Arrays<T>& arrays);

  void enqueue(const T* x, T* y) const;

 private:
  Device& device_;
  std::optional<BlockView<T>> blocks_;
  std::optional<RowSlots<T>> slots_;
  std::optional<RowSchedule> schedule_;
};

}  // namespace strake::detail
