#include "dist/amg/borrowed_rows.hpp"

#include "kernels/preconditioners/overlap.hpp"
#include "kernels/primitives.hpp"

namespace strake::detail {
namespace {

std::vector<Message> in_entries(std::vector<Message> rows, const Buffer<Index>& offsets) {
  const std::vector<Index> starts = offsets.to_host();
  for (Message& message : rows) {
    const Index first = starts[message.first];
    message = {message.rank, first, starts[message.first + message.count] - first};
  }
  return rows;
}

Index checked_offsets(Device& device, Buffer<Index>& counts, std::string_view what) {
  to_index(sum_counts(device, counts), what);
  return counts_to_offsets(device, counts);
}

}  // namespace

BorrowedRows::BorrowedRows(const NodePattern& matrix, const Halo& wanted)
    : runtime_(&matrix.runtime()),
      own_(matrix.layout),
      layout_(own_),
      columns_(matrix.columns.numbering()),
      lent_rows_(wanted.sent().data()) {
  if (runtime_->comm().size() == 1) return;
  fetch_columns(matrix, fetch_lengths(wanted));
  layout_.rows = wanted.size();
  layout_.offsets = offsets_.data();
  layout_.columns = indices_.data();
  layout_.entries = static_cast<Index>(indices_.size());
}

Index BorrowedRows::fetch_lengths(const Halo& wanted) {
  Device& device = runtime_->device();
  lent_offsets_ = {device, wanted.sent().size() + 1};
  for_each(device, wanted.sent().size(),
           MeasureTakenRows{own_.offsets, lent_rows_, lent_offsets_.data()});
  Buffer<Index> borrowed(device, wanted.ghosts().size() + 1);
  transfer(*runtime_, wanted.routes(), sizeof(Index), lent_offsets_.data(), borrowed.data());
  lent_entries_ = checked_offsets(device, lent_offsets_, "entries to lend");
  const Index entries = checked_offsets(device, borrowed, "borrowed entries");
  to_index((Count{own_.entries} + entries) * own_.block_size(), "own and borrowed entries");
  entry_routes_ = {in_entries(wanted.routes().sends, lent_offsets_),
                   in_entries(wanted.routes().receives, borrowed)};

  offsets_ = {device, wanted.size() + 1};
  device.copy(offsets_.data(), own_.offsets, sizeof(Index) * own_.rows, Stream::main);
  for_each(device, borrowed.size(),
           ShiftOffsets{borrowed.data(), own_.entries, offsets_.data() + own_.rows});
  return entries;
}

void BorrowedRows::fetch_columns(const NodePattern& matrix, Index entries) {
  Device& device = runtime_->device();
  const Numbering before = columns_;
  Buffer<Count> lent(device, lent_entries_);
  for_each_group(device, static_cast<Index>(lent_offsets_.size() - 1), lanes_for_rows(own_),
                 LendColumns{{lent_rows_, lent_offsets_.data()}, own_, before, lent.data()});
  // The old ghosts stand behind the borrowed columns, to be numbered with them.
  Buffer<Count> nodes(device, Count{entries} + before.ghost_count);
  transfer(*runtime_, entry_routes_, sizeof(Count), lent.data(), nodes.data());
  device.copy(nodes.data() + entries, before.ghosts, sizeof(Count) * before.ghost_count,
              Stream::main);
  ghosts_ = foreign_among(device, before, nodes);
  columns_ = matrix.columns.numbering_with(ghosts_);

  indices_ = {device, own_.entries + entries};
  for_each(device, own_.entries, Renumber{before, columns_, own_.columns, indices_.data()});
  for_each(device, entries, NumberLocally{columns_, nodes.data(), indices_.data() + own_.entries});
}

void BorrowedRows::renumber(const Numbering& fewer) {
  if (fewer.ghost_count == columns_.ghost_count) return;
  for_each(runtime_->device(), indices_.size(),
           Renumber{columns_, fewer, indices_.data(), indices_.data()});
  columns_ = fewer;
}

template <class W>
auto BorrowedRows::fetch(const W* own) const -> Values<W> {
  Device& device = runtime_->device();
  const auto own_count = static_cast<Index>(own_.value_count());
  Buffer<W> borrowed(device, layout_.value_count() - own_count);
  if (runtime_->comm().size() > 1) {
    const int size = own_.block_size();
    Buffer<W> lent(device, to_index(Count{lent_entries_} * size, "entries to lend"));
    for_each_group(
        device, static_cast<Index>(lent_offsets_.size() - 1), lanes_for_rows(own_, 1),
        LendValues<W>{{lent_rows_, lent_offsets_.data()}, own_.offsets, size, own, lent.data()});
    transfer(*runtime_, entry_routes_, sizeof(W) * size, lent.data(), borrowed.data());
  }
  const JoinedValues<W> all{own, borrowed.data(), own_count};
  return {std::move(borrowed), all};
}

#define STRAKE_INSTANTIATE(W) template BorrowedRows::Values<W> BorrowedRows::fetch(const W*) const;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
