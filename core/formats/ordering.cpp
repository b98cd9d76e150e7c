#include "core/formats/ordering.hpp"

#include <utility>

#include "core/formats/selection.hpp"

namespace strake::detail {
namespace {

/// tag(kernel) must run `kernel` on every entry.
template <class Tagging>
TaggedRows tag_by_row(Device& device, Count slots, const Index* row_indices, Index rows, int base,
                      Tagging tag) {
  TaggedRows tagged{{device, rows + 1}, {}};
  tagged.offsets.zero();
  for_each(device, slots, CountRowIndices{row_indices, base, tagged.offsets.data()});
  tagged.tags = {device, counts_to_offsets(device, tagged.offsets)};
  auto cursors = Buffer<Index>::copy_of(device, tagged.offsets.data(), rows);
  tag(TagByRow{row_indices, base, cursors.data(), tagged.tags.data()});
  return tagged;
}

void sort_long_rows(Device& device, TaggedRows& tagged) {
  const auto rows = static_cast<Index>(tagged.offsets.size() - 1);
  Buffer<Index> long_offsets(device, rows + 1);
  Buffer<Index> measured(device, 1);
  measured.zero();
  for_each(device, rows,
           MeasureLongRows{tagged.offsets.data(), long_offsets.data(), measured.data()});
  const Index longest = measured.to_host().front();
  if (longest == 0) return;
  const Offsets<> long_rows{long_offsets.data(), rows, counts_to_offsets(device, long_offsets)};
  const auto step = [&](Count partner_bits) {
    for_each_entry(device, long_rows,
                   SortLongRowsStep{tagged.offsets.data(), long_offsets.data(),
                                    static_cast<Index>(partner_bits), tagged.tags.data()});
  };
  for (Count size = 2; size / 2 < longest; size *= 2) {
    step(size - 1);
    for (Count distance = size / 4; distance > 0; distance /= 2) step(distance);
  }
}

}  // namespace

TaggedRows tag_columns(Device& device, const Offsets<>& columns, const Index* row_indices,
                       Index rows, int base) {
  return tag_by_row(device, columns.entries, row_indices, rows, base,
                    [&](const TagByRow& kernel) { for_each_entry(device, columns, kernel); });
}

TaggedRows tag_coordinates(Device& device, Count slots, const Index* row_indices,
                           const Index* column_indices, Index rows, int base) {
  return tag_by_row(device, slots, row_indices, rows, base, [&](const TagByRow& kernel) {
    for_each(device, slots, TagCoordinates{kernel, column_indices});
  });
}

template <class T>
Csr<T> gather_in_order(Device& device, TaggedRows tagged, const T* values) {
  sort_long_rows(device, tagged);
  Csr<T> csr{
      std::move(tagged.offsets), {device, tagged.tags.size()}, {device, tagged.tags.size()}, {}};
  for_each_entry(device, csr.view().lines(),
                 GatherInOrder<T>{csr.offsets.data(), tagged.tags.data(), values,
                                  csr.columns.data(), csr.values.data()});
  return csr;
}

template <class T>
Csr<T> sum_duplicates(Device& device, Csr<T> sorted) {
  const CsrView<T> view = sorted.view();
  const Selection starts(device, view.lines(), StartsRun{view.pattern()});
  if (starts.size() == view.entries) return sorted;
  Csr<T> summed{starts.offsets(), {device, starts.size()}, {device, starts.size()}, {}};
  for_each(device, view.entries,
           SumRuns<T>{view, starts.view(), summed.columns.data(), summed.values.data()});
  return summed;
}

template Csr<Index> gather_in_order(Device&, TaggedRows, const Index*);
#define STRAKE_INSTANTIATE(T)                                     \
  template Csr<T> gather_in_order(Device&, TaggedRows, const T*); \
  template Csr<T> sum_duplicates(Device&, Csr<T>);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
