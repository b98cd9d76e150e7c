#include "core/formats/ordering.hpp"

#include <utility>

#include "core/formats/selection.hpp"

namespace strake::detail {
namespace {

/// Builds the row `offsets`, and then calls tag(cursors, tags) to distribute the tags to the rows.
template <class Tag, class Tagging>
Buffer<Tag> tag_by_row(Device& device, Count slots, const Index* row_indices, int base,
                       Buffer<Index>& offsets, Tagging tag) {
  offsets.zero();
  for_each(device, slots, CountRowIndices{row_indices, base, offsets.data()});
  Buffer<Tag> tags(device, counts_to_offsets(device, offsets));
  auto cursors = Buffer<Index>::copy_of(device, offsets.data(), offsets.size() - 1);
  tag(RowCursors{row_indices, base, cursors.data()}, tags.data());
  return tags;
}

template <class Tag>
void sort_long_rows(Device& device, const Buffer<Index>& offsets, Tag* tags) {
  const auto rows = static_cast<Index>(offsets.size() - 1);
  Buffer<Index> long_offsets(device, rows + 1);
  Buffer<Index> measured(device, 1);
  measured.zero();
  for_each(device, rows, MeasureLongRows{offsets.data(), long_offsets.data(), measured.data()});
  const Index longest = measured.to_host().front();
  if (longest == 0) return;
  const Offsets<> long_rows{long_offsets.data(), rows, counts_to_offsets(device, long_offsets)};
  const auto step = [&](Count partner_bits) {
    for_each_entry(device, long_rows,
                   SortLongRowsStep<Tag>{offsets.data(), long_offsets.data(),
                                         static_cast<Index>(partner_bits), tags});
  };
  for (Count size = 2; size / 2 < longest; size *= 2) {
    step(size - 1);
    for (Count distance = size / 4; distance > 0; distance /= 2) step(distance);
  }
}

template <class T, class Coding>
Csr<T> gather(Device& device, Buffer<Index> offsets, const Coding& coding,
              Buffer<typename Coding::Tag> tags, const T* values) {
  sort_long_rows(device, offsets, tags.data());
  Csr<T> csr{std::move(offsets), {device, tags.size()}, {device, tags.size()}, {}};
  for_each_entry(device, csr.view().lines(),
                 GatherInOrder<T, Coding>{coding, csr.offsets.data(), tags.data(), values,
                                          csr.columns.data(), csr.values.data()});
  return csr;
}

}  // namespace

TaggedRows tag_coordinates(Device& device, Count slots, const Index* row_indices,
                           const Index* column_indices, Index rows, int base) {
  TaggedRows tagged{{device, rows + 1}, {}};
  tagged.tags = tag_by_row<PairedTags::Tag>(
      device, slots, row_indices, base, tagged.offsets,
      [&](RowCursors places, PairedTags::Tag* tags) {
        for_each(device, slots, TagCoordinates{places, column_indices, tags});
      });
  return tagged;
}

template <class T>
Csr<T> gather_in_order(Device& device, TaggedRows tagged, const T* values) {
  return gather(device, std::move(tagged.offsets), PairedTags{}, std::move(tagged.tags), values);
}

template <class T>
Csr<T> columns_to_rows(Device& device, const Offsets<>& columns, const Index* row_indices,
                       Index rows, int base, const T* values) {
  Buffer<Index> offsets(device, rows + 1);
  Buffer<Index> marks(device, columns.entries / SlotTags::kSlotsPerMark + 2);
  const SlotTags coding{columns, marks.data()};
  Buffer<Index> slots = tag_by_row<Index>(
      device, columns.entries, row_indices, base, offsets, [&](RowCursors places, Index* tags) {
        for_each_entry(device, columns, TagColumns{places, coding, tags});
      });
  return gather(device, std::move(offsets), coding, std::move(slots), values);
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

#define STRAKE_INSTANTIATE_GATHERS(T)                             \
  template Csr<T> gather_in_order(Device&, TaggedRows, const T*); \
  template Csr<T> columns_to_rows(Device&, const Offsets<>&, const Index*, Index, int, const T*);
STRAKE_INSTANTIATE_GATHERS(Index)
#define STRAKE_INSTANTIATE(T) \
  STRAKE_INSTANTIATE_GATHERS(T) template Csr<T> sum_duplicates(Device&, Csr<T>);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
