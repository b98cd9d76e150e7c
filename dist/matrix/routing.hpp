#pragma once

#include <iterator>
#include <utility>

#include "core/formats/assembly.hpp"
#include "dist/matrix/partition.hpp"
#include "dist/runtime/host_communicator.hpp"

namespace strake::detail {

template <class T>
EntryPieces<T> group_by_owner(std::vector<Entry<T>> piece, const Partition& rows) {
  std::vector<std::size_t> counts(rows.ranks());
  for (const Entry<T>& entry : piece) ++counts[rows.owner(entry.row)];
  EntryPieces<T> groups(rows.ranks());
  for (int r = 0; r < rows.ranks(); ++r) {
    if (counts[r] == piece.size()) {
      groups[r] = std::move(piece);
      return groups;
    }
    groups[r].reserve(counts[r]);
  }
  for (const Entry<T>& entry : piece) groups[rows.owner(entry.row)].push_back(entry);
  return groups;
}

/// Collective. Sends entries to their rows' owners, in rounds of one piece from each rank, until
/// next_piece() is empty on all ranks. The result is ordered by sender, and then as it was given.
template <class T, class NextPiece>
EntryPieces<T> route_entries(HostCommunicator& comm, const Partition& rows, NextPiece next_piece) {
  std::vector<EntryPieces<T>> by_sender(comm.size());
  for (;;) {
    std::vector<Entry<T>> piece = next_piece();
    if (!comm.any(!piece.empty())) break;
    EntryPieces<T> arrived = comm.all_to_all(group_by_owner(std::move(piece), rows));
    for (int r = 0; r < comm.size(); ++r) {
      if (!arrived[r].empty()) by_sender[r].push_back(std::move(arrived[r]));
    }
  }
  EntryPieces<T> pieces;
  for (auto& sent : by_sender) std::move(sent.begin(), sent.end(), std::back_inserter(pieces));
  return pieces;
}

}  // namespace strake::detail
