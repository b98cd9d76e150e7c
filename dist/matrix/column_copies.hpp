// The columns of a distributed pattern, as a graph algorithm on the host sees them. Each has an
// owner, and a copy on every other rank whose rows reach it.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "core/formats/host_csr.hpp"
#include "dist/matrix/partition.hpp"

namespace strake::detail {

/// A directed graph with whole numbers as its weights.
struct WeightedGraph {
  struct Edge {
    Index to = -1;
    Index weight = 0;
  };

  [[nodiscard]] std::span<const Edge> from(Index vertex) const {
    return {edges.data() + offsets[vertex], edges.data() + offsets[vertex + 1]};
  }

  /// For a loop that has come to queue[at], and reads the element of `data` at each edge's end.
  /// Each of the three loads depends on the one before, so they start at three distances ahead.
  template <class V>
  void prefetch(const std::vector<Index>& queue, std::size_t at, const std::vector<V>& data) const {
    constexpr std::size_t kAhead = 8;  // About the cache misses that a core can have open.
    if (at + 3 * kAhead >= queue.size()) return;
    __builtin_prefetch(&offsets[queue[at + 3 * kAhead]]);
    __builtin_prefetch(edges.data() + offsets[queue[at + 2 * kAhead]]);
    for (const Edge edge : from(queue[at + kAhead])) __builtin_prefetch(&data[edge.to]);
    asm volatile("");  // GCC removes a call that does nothing but prefetch.
  }

  std::vector<Index> offsets{0};
  std::vector<Edge> edges;
};

/// A rank numbers its own columns first, and then its ghosts.
class ColumnCopies {
 public:
  /// A row or a column as some rank numbers it.
  struct Place {
    int rank;
    Index index;
  };
  static constexpr Count kNoPath = std::numeric_limits<Count>::max();

  /// Collective. `halo` is global and ascending.
  ColumnCopies(HostCommunicator& comm, const Partition& owners, const std::vector<Count>& halo);

  [[nodiscard]] Index size() const { return own_ + static_cast<Index>(owners_.size()); }
  [[nodiscard]] Place owner_of(Index ghost) const { return owners_[ghost - own_]; }

  /// Collective. Gives the ghosts their owners' values.
  void fetch(std::vector<Count>& values) const;
  /// Collective. Gives all copies of a column the least of their values.
  void share_least(std::vector<Count>& values) const;
  /// Collective. Lowers the labels to the lengths of the shortest paths, in the union of the ranks'
  /// graphs on their columns. A path may start at any column, with its label as the length so far.
  /// No weight is negative. Returns the rounds of messages that it took.
  Count find_shortest_paths(const WeightedGraph& graph, std::vector<Count>& labels) const;

 private:
  struct Note {
    Index column;  ///< As the receiver numbers it.
    Count value;
  };
  using Mail = std::vector<std::vector<Note>>;

  /// From a ghost to its owner, or from an own column to its copies.
  void post(Index column, Count value, Mail& mail) const;
  /// Collective. Returns the notes for this rank.
  [[nodiscard]] std::vector<Note> deliver(Mail mail) const;

  HostCommunicator& comm_;
  Index own_;
  std::vector<Place> owners_;  ///< Of the ghosts.
  HostCsr<int> copies_;        ///< For each own column, its numbers elsewhere and their ranks.
};

}  // namespace strake::detail
