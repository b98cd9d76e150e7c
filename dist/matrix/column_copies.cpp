#include "dist/matrix/column_copies.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "dist/runtime/host_communicator.hpp"

namespace strake::detail {

ColumnCopies::ColumnCopies(HostCommunicator& comm, const Partition& owners,
                           const std::vector<Count>& halo)
    : comm_(comm), own_(static_cast<Index>(owners.size(comm.rank()))) {
  std::vector<std::vector<std::pair<Index, Index>>> held(comm.size());
  for (const Count column : halo) {
    const int rank = owners.owner(column);
    const auto index = static_cast<Index>(column - owners.first(rank));
    held[rank].emplace_back(index, size());
    owners_.push_back({rank, index});
  }
  held = comm.all_to_all(std::move(held));
  copies_ = bucket_entries<int>(own_, [&](auto add) {
    for (int rank = 0; rank < comm.size(); ++rank) {
      for (const auto& [column, there] : held[rank]) add(column, there, rank);
    }
  });
}

void ColumnCopies::post(Index column, Count value, Mail& mail) const {
  if (column >= own_) {
    mail[owner_of(column).rank].push_back({owner_of(column).index, value});
  } else if (copies_.entries() > 0) {
    copies_.each_entry(column, [&](Index there, int rank) {
      mail[rank].push_back({there, value});
    });
  }
}

auto ColumnCopies::deliver(Mail mail) const -> std::vector<Note> {
  std::vector<Note> notes;
  for (const std::vector<Note>& part : comm_.all_to_all(std::move(mail)))
    notes.insert(notes.end(), part.begin(), part.end());
  return notes;
}

void ColumnCopies::fetch(std::vector<Count>& values) const {
  Mail mail(comm_.size());
  for (Index j = 0; j < own_; ++j) post(j, values[j], mail);
  for (const Note& note : deliver(std::move(mail))) values[note.column] = note.value;
}

void ColumnCopies::share_least(std::vector<Count>& values) const {
  Mail mail(comm_.size());
  for (Index j = own_; j < size(); ++j) post(j, values[j], mail);
  for (const Note& note : deliver(std::move(mail)))
    values[note.column] = std::min(values[note.column], note.value);
  fetch(values);
}

// Each rank runs Dijkstra's algorithm with a bucket for each label. A label that another rank
// betters is put right, with all that followed from it.
Count ColumnCopies::find_shortest_paths(const WeightedGraph& graph,
                                        std::vector<Count>& labels) const {
  // A round reads a small share of a rank's edges, so that no rank runs far ahead on wrong labels.
  constexpr Count kRoundsForAllEdges = 16;
  const Count round_edges = std::ssize(graph.edges) / kRoundsForAllEdges + 1;
  std::map<Count, std::vector<Index>> buckets;
  for (Index j = 0; j < size(); ++j) {
    if (labels[j] != kNoPath) buckets[labels[j]].push_back(j);
  }
  std::vector<bool> is_from_owner(owners_.size());
  const auto lower = [&](Index column, Count label, bool has_arrived) {
    if (label >= labels[column]) return;
    labels[column] = label;
    if (column >= own_) is_from_owner[column - own_] = has_arrived;
    buckets[label].push_back(column);
  };

  Count rounds = 0;
  for (; comm_.any(!buckets.empty()); ++rounds) {
    Mail mail(comm_.size());
    for (Count reads = 0; !buckets.empty() && reads < round_edges;) {
      const auto nearest = buckets.extract(buckets.begin());
      const Count label = nearest.key();
      std::vector<Index>& columns = nearest.mapped();
      std::erase_if(columns, [&](Index j) { return labels[j] != label; });
      for (std::size_t at = 0; at < columns.size(); ++at) {
        graph.prefetch(columns, at, labels);
        const Index j = columns[at];
        if (j < own_ || !is_from_owner[j - own_]) post(j, label, mail);
        for (const auto [to, weight] : graph.from(j)) lower(to, label + weight, false);
        reads += std::ssize(graph.from(j));
      }
    }
    for (const Note& note : deliver(std::move(mail))) lower(note.column, note.value, true);
  }
  return rounds;
}

}  // namespace strake::detail
