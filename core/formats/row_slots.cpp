#include "core/formats/row_slots.hpp"

#include <utility>

#include "core/formats/blocks.hpp"
#include "core/formats/ordering.hpp"
#include "core/formats/selection.hpp"
#include "core/formats/stored.hpp"
#include "kernels/sparse/products.hpp"

namespace strake::detail {
namespace {

bool is_stored_by_rows(const Format& format) {
  return !format.by_column && format.family != Family::coordinate && format.family != Family::list;
}

/// The entries, or the blocks, of a format that is not stored by rows.
template <class T, class V>
Csr<V> sorted_into_rows(Device& device, const Arrays<T>& a, const V* values) {
  if (a.format.by_column)
    return columns_to_rows(device, a.offsets(), a.indices(), a.line_length(), a.base, values);
  return gather_in_order(device,
                         tag_coordinates(device, a.slots, a.parts[kRowIndices],
                                         a.parts[kColumnIndices], a.rows, a.base),
                         values);
}

template <class T>
TaggedRows tag_slots(Device& device, const Arrays<T>& arrays) {
  const RowSlots<T> slots(device, arrays);
  return slots.visit([&]<class Rows>(const Rows& rows) {
    const Selection entries(device, slots.rows(),
                            HoldsEntry<Rows>{rows, arrays.format.zero_is_fill()});
    TaggedRows tagged{entries.offsets(), {device, entries.size()}};
    for_each_entry(device, slots.rows(),
                   TagSelected<Rows>{rows, entries.view(), tagged.tags.data()});
    return tagged;
  });
}

/// Whether the tuned kernel for blocks can read them, and stays balanced.
template <class T>
bool suits_block_kernel(Device& device, const Arrays<T>& a) {
  constexpr Index kLongestRow = 2048;
  if (a.format.family != Family::block || a.format.by_column || a.base != 0 ||
      a.format.block.rows > kWarpSize || a.slots == 0)
    return false;
  Index first_offset = 0;
  device.transfer(&first_offset, a.parts[kOffsets], sizeof(Index));
  return first_offset == 0 &&
         rows_longer_than(device, a.offsets(), kLongestRow / a.format.block.columns).rows == 0;
}

}  // namespace

template <class T>
ListedSlots RowSlots<T>::list_slots(Device& device, const Arrays<T>& arrays) {
  if (is_stored_by_rows(arrays.format))
    return {arrays.offsets(), arrays.indices(), nullptr, arrays.base};
  reordered_ = sorted_into_rows<T, Index>(device, arrays, nullptr);
  return {reordered_.view().lines(), reordered_.columns.data(), reordered_.values.data(), 0};
}

template <class T>
RowSlots<T>::RowSlots(Device& device, const Arrays<T>& arrays) : values_(arrays.values) {
  const Family family = arrays.format.family;
  if (family == Family::ell || family == Family::dense) {
    finder_ = EllSlots{{arrays.slice_height(), arrays.width, arrays.parts[kOffsets]},
                       arrays.parts[kColumnIndices],
                       arrays.parts[kLengths],
                       arrays.base};
  } else if (family == Family::block) {
    finder_ = BlockSlots{list_slots(device, arrays), arrays.format.block, arrays.columns};
  } else {
    finder_ = list_slots(device, arrays);
  }
  offsets_ = {device, arrays.rows + 1};
  std::visit(
      [&]<class Finder>(const Finder& finder) {
        for_each(device, arrays.rows, CountSlots<Finder>{finder, offsets_.data()});
      },
      finder_);
  rows_ = {offsets_.data(), arrays.rows, counts_to_offsets(device, offsets_)};
}

template <class T>
Csr<T> to_csr(Device& device, const Arrays<T>& arrays) {
  const bool needs_slots =
      is_stored_by_rows(arrays.format) || arrays.format.family == Family::block;
  return sum_duplicates(
      device, needs_slots ? gather_in_order(device, tag_slots(device, arrays), arrays.values)
                          : sorted_into_rows(device, arrays, arrays.values));
}

template <class T>
FormatProduct<T>::FormatProduct(Device& device, const Arrays<T>& arrays) : device_(device) {
  const Format& format = arrays.format;
  if (suits_block_kernel(device, arrays)) {
    blocks_ = {{arrays.lines(), arrays.parts[kOffsets], arrays.indices()},
               arrays.values,
               format.block,
               0,
               arrays.rows,
               arrays.columns,
               lanes_for_blocks(format.block, arrays.lines(), arrays.slots)};
    return;
  }
  const bool is_padded = format.family == Family::ell || format.family == Family::dense;
  slots_.emplace(device, arrays);
  schedule_.emplace(device, slots_->rows(), is_padded && arrays.slice_height() > 1 ? 1 : 0);
}

template <class T>
void FormatProduct<T>::enqueue(const T* x, T* y) const {
  if (blocks_) for_each_row(device_, *blocks_, Product<T>{x, y});
  if (slots_ && schedule_ && slots_->rows().lines > 0) {
    slots_->visit([&, &schedule = *schedule_](const auto& rows) {
      for_each_row(device_, schedule.over(rows), Product<T>{x, y});
    });
  }
}

#define STRAKE_INSTANTIATE(T)                        \
  template Csr<T> to_csr(Device&, const Arrays<T>&); \
  template class FormatProduct<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
