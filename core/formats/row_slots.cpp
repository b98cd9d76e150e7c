#include "core/formats/row_slots.hpp"

#include "core/formats/ordering.hpp"
#include "core/formats/selection.hpp"
#include "core/formats/stored.hpp"

namespace strake::detail {
namespace {

bool is_stored_by_rows(const Format& format) {
  return !format.by_column && format.family != Family::coordinate && format.family != Family::list;
}

/// Sorts the entries, or the blocks, of a format that is not stored by rows into CSR.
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

#define STRAKE_INSTANTIATE(T)                        \
  template Csr<T> to_csr(Device&, const Arrays<T>&); \
  template class RowSlots<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
