// Reads a matrix in any format row by row, where it lies: for products, and for the way back to
// CSR.
#pragma once

#include <optional>
#include <variant>

#include "core/formats/balanced.hpp"
#include "core/formats/format.hpp"

namespace strake::detail {

/// Finds each row's slots. It depends on the pattern alone, and the arrays must outlive it.
template <class T>
class RowSlots {
 public:
  RowSlots(Device& device, const Arrays<T>& arrays);

  /// Of all rows' slots, taken row after row.
  [[nodiscard]] Offsets<> rows() const { return rows_; }

  /// Calls body with a SlotRows.
  template <class Body>
  auto visit(Body body) const {
    return std::visit(
        [&]<class Finder>(const Finder& finder) {
          return body(SlotRows<T, Finder>{rows_.lines, rows_.at, values_, finder});
        },
        finder_);
  }

 private:
  ListedSlots list_slots(Device& device, const Arrays<T>& arrays);

  const T* values_;
  Csr<Index> reordered_;  ///< The slots by row, of a format that does not store them so.
  std::variant<ListedSlots, EllSlots, BlockSlots> finder_;
  Buffer<Index> offsets_;
  Offsets<> rows_{};
};

/// y = A·x in A's own format. A format that is not stored by rows gets an index of its slots, so
/// that no sum depends on the order of atomics.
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
