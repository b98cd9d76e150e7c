// Reads a matrix in any format row by row and in place, for products and for conversion to CSR.
#pragma once

#include <variant>

#include "core/formats/balanced.hpp"
#include "core/formats/format.hpp"

namespace strake::detail {

/// Finds each row's slots. It depends on the pattern alone, and the arrays must outlive it.
template <class T>
class RowSlots {
 public:
  RowSlots(Device& device, const Arrays<T>& arrays);

  /// The offsets of the rows when all slots are counted in row order.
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
  Csr<Index> reordered_;  ///< A row-wise index of the slots, if the format has none.
  std::variant<ListedSlots, EllSlots, BlockSlots> finder_;
  Buffer<Index> offsets_;
  Offsets<> rows_{};
};

}  // namespace strake::detail
