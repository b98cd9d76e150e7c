// Converts CSR to each of the other formats, on the device.
#include <utility>

#include "core/formats/blocks.hpp"
#include "core/formats/ordering.hpp"
#include "core/formats/stored.hpp"
#include "kernels/drivers.hpp"
#include "kernels/formats/ell.hpp"
#include "kernels/formats/lists.hpp"
#include "kernels/primitives.hpp"

namespace strake::detail {
namespace {

using Parts = std::array<Buffer<Index>, kPartCount>;

/// Filling an index with this byte gives −1, which is kPadding.
constexpr int kPaddingByte = 0xff;

template <class T>
Stored<T> to_listed(Device& device, const CsrView<T>& csr, Shape shape) {
  const bool is_linked = shape.format.family == Family::list;
  // Leave spare slots for insertions: one for each row, plus an eighth of the entries.
  if (is_linked) shape.slots += Count{csr.rows} + csr.entries / 8;
  Stored<T> stored(device, shape);
  Parts& parts = stored.parts;
  if (is_linked) {
    for (const ArrayPart part : {kRowIndices, kColumnIndices, kLinks})
      parts[part].fill_bytes(kPaddingByte);
    stored.values.zero();
    for_each(device, csr.rows, FillHeads{csr.offsets, parts[kOffsets].data()});
  } else {
    device.copy(parts[kOffsets].data(), csr.offsets, parts[kOffsets].bytes(), Stream::main);
  }
  device.copy(parts[kColumnIndices].data(), csr.columns, csr.entries * sizeof(Index), Stream::main);
  device.copy(stored.values.data(), csr.values, csr.entries * sizeof(T), Stream::main);
  if (parts[kRowIndices].size() > 0) {
    for_each_entry(device, csr.lines(),
                   ExpandRows{csr.offsets, parts[kRowIndices].data(), parts[kLinks].data()});
  }
  return stored;
}

/// Sets shape.slots and shape.width. If the slices have their own widths, it returns the number of
/// slots in each.
Buffer<Index> measure_ell(Device& device, const CsrPattern& csr, Shape& shape) {
  const Format& format = shape.format;
  Buffer<Index> widths(device, format.has_own_widths ? shape.lines() + 1 : 1);
  widths.zero();
  const Index rows_per_width = format.has_own_widths ? format.slice_height : std::max(csr.rows, 1);
  for_each(device, csr.rows,
           MeasureEll{csr, format.diagonal_first, format.alignment, rows_per_width, widths.data()});
  if (format.has_own_widths) {
    shape.slots = static_cast<Count>(
        reduce_to_host(device, shape.lines(), CountSliceSlots{rows_per_width, widths.data()})[0]);
    return widths;
  }
  shape.width = widths.to_host().front();
  shape.slots = Count{shape.width} * csr.rows;
  return {};
}

template <class T>
Stored<T> to_padded(Device& device, const CsrView<T>& csr, Shape shape) {
  Parts ready;
  if (shape.format.family == Family::dense) {
    shape.width = shape.columns;
    shape.slots = Count{shape.rows} * shape.columns;
  } else {
    ready[kOffsets] = measure_ell(device, csr.pattern(), shape);
  }
  Stored<T> stored(device, shape, std::move(ready));
  Parts& parts = stored.parts;
  if (shape.format.has_own_widths) counts_to_offsets(device, parts[kOffsets]);
  for_each(device, parts[kLengths].size(),
           CountSlots<ListedSlots>{{csr.lines(), nullptr, nullptr, 0}, parts[kLengths].data()});
  parts[kColumnIndices].fill_bytes(kPaddingByte);
  stored.values.zero();
  const EllLayout layout{shape.slice_height(), shape.width, parts[kOffsets].data()};
  for_each_entry(device, csr.lines(),
                 ScatterIntoEll<T>{csr, layout, shape.format.diagonal_first,
                                   parts[kColumnIndices].data(), stored.values.data()});
  return stored;
}

template <class T>
Stored<T> to_blocks(Device& device, const CsrView<T>& csr, Shape shape) {
  const BlockGrid grid{csr.pattern(), shape.format.block, 0};
  Csr<Index> pattern = block_pattern(device, grid, csr.entries);
  if (shape.format.by_column) {
    pattern = columns_to_rows<Index>(device, pattern.view().lines(), pattern.columns.data(),
                                     shape.lines(), 0, nullptr);
    pattern.values = {};
  }
  const CsrPattern blocks = pattern.view().pattern();
  shape.slots = pattern.columns.size();
  Parts ready;
  ready[kOffsets] = std::move(pattern.offsets);
  ready[shape.index_part()] = std::move(pattern.columns);
  Stored<T> stored(device, shape, std::move(ready));
  if (stored.values.size() > csr.entries) stored.values.zero();
  for_each_entry(
      device, csr.lines(),
      ScatterIntoBlocks<T>{grid, csr.values, blocks, shape.format.by_column, stored.values.data()});
  return stored;
}

template <class T>
Stored<T> convert_zero_based(Device& device, const CsrView<T>& csr, const Shape& shape) {
  const Family family = shape.format.family;
  if (family == Family::block) return to_blocks(device, csr, shape);
  if (family == Family::ell || family == Family::dense) return to_padded(device, csr, shape);
  if (!shape.format.by_column) return to_listed(device, csr, shape);
  require_capacity(device, shape, sizeof(T));
  return {shape, transposed(device, csr, shape.columns)};
}

}  // namespace

template <class T>
Stored<T> from_csr(Device& device, const CsrView<T>& csr, Index columns, const Format& format,
                   int base) {
  Stored<T> stored = convert_zero_based(
      device, csr,
      {.format = format, .rows = csr.rows, .columns = columns, .slots = csr.entries, .base = base});
  if (base == 1) {
    for (const ArrayPart part : {kOffsets, kRowIndices, kColumnIndices, kLinks}) {
      for_each(device, stored.parts[part].size(), CountFromOne{stored.parts[part].data()});
    }
  }
  return stored;
}

#define STRAKE_INSTANTIATE(T) \
  template Stored<T> from_csr(Device&, const CsrView<T>&, Index, const Format&, int);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
