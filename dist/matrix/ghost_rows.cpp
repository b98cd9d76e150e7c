#include "dist/matrix/ghost_rows.hpp"

#include "kernels/primitives.hpp"
#include "kernels/sparse/ghost_rows.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

Index checked_offsets(Device& device, Buffer<Index>& counts, std::string_view what) {
  to_index(sum_counts(device, counts), what);
  return counts_to_offsets(device, counts);
}

}  // namespace

std::vector<Message> in_entries(Device& device, std::vector<Message> rows,
                                const Buffer<Index>& offsets) {
  if (rows.empty()) return rows;
  std::vector<Index> ends(rows.size());
  std::ranges::transform(rows, ends.begin(),
                         [](const Message& sent) { return sent.first + sent.count; });
  auto places = Buffer<Index>::from_host(device, ends);
  for_each(device, places.size(), Gather<Index>{places.data(), offsets.data(), places.data()});
  Index first = 0;
  auto message = rows.begin();
  for (const Index end : places.to_host()) {
    *message = {message->rank, first, end - first};
    first = end;
    ++message;
  }
  return rows;
}

GhostRows::GhostRows(const NodePattern& matrix, const Halo& wanted)
    : runtime_(&matrix.runtime()),
      own_(matrix.layout),
      layout_(own_),
      columns_(matrix.columns.numbering()),
      sent_rows_(wanted.sent().data()) {
  if (runtime_->comm().size() == 1) return;
  fetch_columns(matrix, fetch_lengths(wanted));
  layout_.rows = wanted.size();
  layout_.offsets = offsets_.data();
  layout_.columns = indices_.data();
  layout_.entries = static_cast<Index>(indices_.size());
}

Index GhostRows::fetch_lengths(const Halo& wanted) {
  Device& device = runtime_->device();
  sent_offsets_ = {device, wanted.sent().size() + 1};
  for_each(device, wanted.sent().size(),
           MeasureSentRows{own_.offsets, sent_rows_, sent_offsets_.data()});
  Buffer<Index> received(device, wanted.ghosts().size() + 1);
  exchange_once(*runtime_, wanted.routes(), sizeof(Index), sent_offsets_.data(), received.data());
  sent_entries_ = checked_offsets(device, sent_offsets_, "entries to send");
  const Index entries = checked_offsets(device, received, "entries in ghost rows");
  to_index((Count{own_.entries} + entries) * own_.block_size(), "entries in own and ghost rows");
  entry_routes_ = {in_entries(device, wanted.routes().sends, sent_offsets_),
                   in_entries(device, wanted.routes().receives, received)};

  offsets_ = {device, wanted.size() + 1};
  device.copy(offsets_.data(), own_.offsets, sizeof(Index) * own_.rows, Stream::main);
  for_each(device, received.size(),
           ShiftOffsets{received.data(), own_.entries, offsets_.data() + own_.rows});
  return entries;
}

void GhostRows::fetch_columns(const NodePattern& matrix, Index entries) {
  Device& device = runtime_->device();
  const Numbering before = columns_;
  Buffer<Count> sent(device, sent_entries_);
  for_each_group(device, static_cast<Index>(sent_offsets_.size() - 1), lanes_for_rows(own_),
                 PackRowColumns{{sent_rows_, sent_offsets_.data()}, own_, before, sent.data()});
  // The matrix's own ghosts are appended, so that the new numbering includes them.
  Buffer<Count> nodes(device, Count{entries} + before.ghost_count);
  exchange_once(*runtime_, entry_routes_, sizeof(Count), sent.data(), nodes.data());
  device.copy(nodes.data() + entries, before.ghosts, sizeof(Count) * before.ghost_count,
              Stream::main);
  ghosts_ = foreign_among(device, before, nodes);
  columns_ = matrix.columns.numbering_with(ghosts_);

  indices_ = {device, own_.entries + entries};
  for_each(device, own_.entries, Renumber{before, columns_, own_.columns, indices_.data()});
  for_each(device, entries, NumberLocally{columns_, nodes.data(), indices_.data() + own_.entries});
}

void GhostRows::renumber(const Numbering& fewer) {
  if (fewer.ghost_count == columns_.ghost_count) return;
  for_each(runtime_->device(), indices_.size(),
           Renumber{columns_, fewer, indices_.data(), indices_.data()});
  columns_ = fewer;
}

template <class W>
auto GhostRows::fetch(const W* own) const -> Values<W> {
  Device& device = runtime_->device();
  const auto own_count = static_cast<Index>(own_.value_count());
  Buffer<W> received(device, layout_.value_count() - own_count);
  if (runtime_->comm().size() > 1) {
    const int size = own_.block_size();
    Buffer<W> sent(device, to_index(Count{sent_entries_} * size, "entries to send"));
    for_each_group(
        device, static_cast<Index>(sent_offsets_.size() - 1), lanes_for_rows(own_, 1),
        PackRowValues<W>{{sent_rows_, sent_offsets_.data()}, own_.offsets, size, own, sent.data()});
    exchange_once(*runtime_, entry_routes_, sizeof(W) * size, sent.data(), received.data());
  }
  const JoinedValues<W> all{own, received.data(), own_count};
  return {std::move(received), all};
}

#define STRAKE_INSTANTIATE(W) template GhostRows::Values<W> GhostRows::fetch(const W*) const;
STRAKE_EACH_WIDE_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
