#include "dist/matrix/split_pattern.hpp"

#include "kernels/primitives.hpp"
#include "kernels/sparse/node_splitting.hpp"
#include "kernels/vector/precision.hpp"

namespace strake::detail {
namespace {

/// `places` and `stored_nodes` number the rows that are kept; see ExpandNodes.
template <class T>
Csr<T> scalar_block(Device& device, const NodeLayout& nodes, const Index* places,
                    Index stored_nodes) {
  const Index rows = stored_nodes * nodes.height;
  const auto entries = static_cast<Index>(nodes.value_count());
  Csr<T> block{.offsets = {device, rows + 1},
               .columns = {device, entries},
               .values = {device, entries},
               .row_ids = {device, places != nullptr ? rows : 0}};
  for_each_group(
      device, nodes.rows, lanes_for_rows(nodes),
      ExpandNodes{nodes, places, block.offsets.data(), block.columns.data(), block.row_ids.data()});
  device.transfer(block.offsets.data() + rows, &entries, sizeof(entries));
  return block;
}

Partition scalar_partition(const Partition& nodes, int node_size) {
  std::vector<Count> starts(nodes.starts().begin(), nodes.starts().end());
  for (Count& start : starts) start *= node_size;
  return Partition(std::move(starts));
}

Buffer<Count> scalar_ghosts(const NodePattern& pattern) {
  const int node_size = pattern.layout.width;
  std::vector<Count> columns;
  for (const Count node : pattern.columns.ghosts().to_host()) {
    for (int c = 0; c < node_size; ++c) columns.push_back(node * node_size + c);
  }
  return Buffer<Count>::from_host(pattern.device(), columns);
}

/// Returns the remainders, which are empty if they are dropped or all zero.
template <class T>
Buffer<T> round_into(Device& device, const Wide<T>* wide, Buffer<T>& values,
                     [[maybe_unused]] Remainders remainders) {
  if constexpr (kIsSingle<T>) {
    Buffer<T> rest(device, remainders == Remainders::kept ? values.size() : 0);
    if (reduce_to_host(device, values.size(), Round<T>{wide, values.data(), rest.data()})[0] > 0)
      return rest;
  } else {
    device.copy(values.data(), wide, values.bytes(), Stream::main);
  }
  return {};
}

}  // namespace

template <class T>
Csr<T> without_empty_rows(Device& device, const NodeLayout& nodes) {
  if (nodes.entries == 0) {
    Csr<T> empty{{device, 1}, {}, {}, {}};
    empty.offsets.zero();
    return empty;
  }
  Buffer<Index> places(device, nodes.rows + 1);
  for_each(device, nodes.rows, MarkNonemptyRows{nodes.offsets, places.data()});
  const Index stored_nodes = counts_to_offsets(device, places);
  return scalar_block<T>(device, nodes, places.data(), stored_nodes);
}

SplitPattern::SplitPattern(const NodePattern& pattern)
    : device_(&pattern.device()),
      whole_(pattern.layout),
      local_(whole_),
      ghost_{{0, nullptr, nullptr}, 0, whole_.height, whole_.width} {
  if (pattern.columns.ghosts().size() == 0) return;
  Device& device = *device_;
  const Index rows = whole_.rows;
  const Index own = pattern.columns.own();
  ghost_offsets_ = {device, rows + 1};
  for_each(device, rows, CountGhostEntries{whole_, own, ghost_offsets_.data()});
  ghost_.entries = counts_to_offsets(device, ghost_offsets_);
  local_.entries -= ghost_.entries;
  local_offsets_ = {device, rows + 1};
  for_each(device, rows + 1,
           SubtractOffsets{whole_.offsets, ghost_offsets_.data(), local_offsets_.data()});

  const auto take_columns = [&](NodeLayout& part, const Buffer<Index>& offsets, bool is_ghost) {
    Buffer<Index> columns(device, part.entries);
    part = {{rows, offsets.data(), columns.data()}, part.entries, part.height, part.width};
    for_each_entry(device, part.lines(),
                   TakePartColumns{{whole_, part, is_ghost}, is_ghost ? own : 0, columns.data()});
    return columns;
  };
  local_columns_ = take_columns(local_, local_offsets_, false);
  ghost_columns_ = take_columns(ghost_, ghost_offsets_, true);
}

template <class W>
Buffer<W> SplitPattern::take_values(const W* whole, bool is_ghost) const {
  const NodeLayout& part = is_ghost ? ghost_ : local_;
  Buffer<W> values(*device_, part.value_count());
  for_each_group(*device_, part.rows, lanes_for_rows(part),
                 TakePartValues<W>{{whole_, part, is_ghost}, whole, values.data()});
  return values;
}

template <class W>
MaybeOwned<W> SplitPattern::local_values(const W* whole) const {
  return ghost_.entries == 0 ? MaybeOwned<W>(whole) : MaybeOwned<W>(take_values(whole, false));
}

template <class W>
Buffer<W> SplitPattern::ghost_values(const W* whole) const {
  return take_values(whole, true);
}

template <class T>
Csr<T> SplitPattern::local_block() const {
  return scalar_block<T>(*device_, local_, nullptr, local_.rows);
}

template <class T>
Csr<T> SplitPattern::halo_block() const {
  return without_empty_rows<T>(*device_, ghost_);
}

template <class T>
ResultMatrix<T>::ResultMatrix(const NodePattern& pattern)
    : parts(pattern),
      matrix(pattern.runtime(), scalar_partition(pattern.rows, pattern.layout.height),
             scalar_partition(pattern.columns.owners(), pattern.layout.width),
             SplitRows<T>{parts.local_block<T>(), parts.halo_block<T>(), scalar_ghosts(pattern)}) {}

template <class T>
void ResultMatrix<T>::assign(const Wide<T>* values, Remainders remainders) {
  Device& device = matrix.runtime.device();
  matrix.local_remainders =
      round_into(device, parts.local_values(values).data, matrix.split.local.values, remainders);
  matrix.halo_remainders =
      round_into(device, parts.ghost_values(values).data(), matrix.split.halo.values, remainders);
  ++matrix.revision;
}

#define STRAKE_INSTANTIATE_WIDE(W)                                   \
  template MaybeOwned<W> SplitPattern::local_values(const W*) const; \
  template Buffer<W> SplitPattern::ghost_values(const W*) const;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE_WIDE)
#define STRAKE_INSTANTIATE(T)                                     \
  template Csr<T> SplitPattern::local_block() const;              \
  template Csr<T> SplitPattern::halo_block() const;               \
  template Csr<T> without_empty_rows(Device&, const NodeLayout&); \
  template class ResultMatrix<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
