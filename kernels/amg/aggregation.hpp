// Kernels that find the strength graph, a distance-2 maximal independent set of it, and the
// aggregates around that set's nodes. dist/amg/aggregation.hpp describes the algorithm.
#pragma once

#include <cstdint>
#include <limits>

#include "kernels/amg/phases.hpp"
#include "kernels/atomic.hpp"
#include "kernels/random.hpp"
#include "kernels/sparse/numbering.hpp"

namespace strake::detail {

/// It is 0 for a weak connection and for the diagonal, and 255 for the strongest of its row.
using Strength = std::uint8_t;

struct StrengthGraph : CsrPattern {
  const Strength* strengths;
  /// A longer row is dense. It has no strong connections, so it is not searched for any.
  Index longest_row = std::numeric_limits<Index>::max();

  /// Shares a row's strong connections among the lanes, and calls visit(entry, column).
  template <class Group, class Visit>
  STRAKE_HD void each_neighbour(Index row, Group group, Visit visit) const {
    const Index begin = offsets[row];
    const Index end = offsets[row + 1];
    if (end - begin > longest_row) return;
    for (Index entry = begin + group.lane(); entry < end; entry += group.lanes()) {
      const Index column = read_only(columns + entry);
      if (read_only(strengths + entry) > 0) visit(entry, column);
    }
  }

  /// The largest of `least` and the values at a row's strong connections.
  template <class V, class Group>
  STRAKE_HD V highest(Index row, Group group, const V* values, V least) const {
    // A GPU's lane loads several entries before it waits for any.
    constexpr int kAhead = Group::kIsOnGpu ? 4 : 1;
    const Index begin = offsets[row];
    const Index end = offsets[row + 1] - begin > longest_row ? begin : offsets[row + 1];
    for (Index first = begin + group.lane(); first < end; first += kAhead * group.lanes()) {
      std::array<V, kAhead> found;
      for (int a = 0; a < kAhead; ++a) {
        const Index entry = std::min(first + a * group.lanes(), end - 1);
        const V value = read_only(values + read_only(columns + entry));
        found[a] = read_only(strengths + entry) > 0 ? value : V{};
      }
      for (const V value : found) least = std::max(least, value);
    }
    return group.max(least);
  }

  /// Calls visit(label, total) on all lanes for each label that a row's strong connections lead to,
  /// in ascending order, with the sum of their strengths. Negative labels are left out.
  template <class Label, class Group, class Visit>
  STRAKE_HD void each_label(Index row, Group group, const Label* labels, Visit visit) const {
    // The row is searched once for each label, so a lane holds on to its first connections.
    constexpr int kHeld = Group::kIsOnGpu ? 8 : 64;
    constexpr Label kNone = std::numeric_limits<Label>::max();
    const Index begin = offsets[row] + group.lane();
    const Index end = offsets[row + 1] - offsets[row] > longest_row ? 0 : offsets[row + 1];
    const int count = Group::kIsOnGpu ? kHeld : std::max(std::min(end - begin, int{kHeld}), 0);
    struct Link {
      Label label;
      Index strength;
    };
    const auto link_at = [&](Index entry) -> Link {
      if (entry >= end) return {-1, 0};
      const Label label = read_only(labels + read_only(columns + entry));
      const Index strength = read_only(strengths + entry);
      return {strength > 0 ? label : -1, strength};
    };
    std::array<Link, kHeld> held;
    for (int k = 0; k < count; ++k) held[k] = link_at(begin + k * group.lanes());
    for (Label label = -1; label != kNone;) {
      Label next = kNone;
      Index total = 0;
      const auto take = [&](Link link) {
        total += link.label == label ? link.strength : 0;
        next = std::min(next, link.label > label ? link.label : Label{kNone});
      };
      for (int k = 0; k < count; ++k) take(held[k]);
      for (Index entry = begin + kHeld * group.lanes(); entry < end; entry += group.lanes())
        take(link_at(entry));
      if (label >= 0) visit(label, group.sum(total));
      label = -group.max(-next);
    }
  }
};

/// A node's state in the search for the independent set. An undecided node holds its priority,
/// which lies between kExcluded and kRoot, so one maximum finds both roots and higher priorities.
using MisState = std::uint32_t;
constexpr MisState kIsolated = 0;  ///< It joins no aggregate, and is left to the smoother.
constexpr MisState kExcluded = 1;  ///< There is a root within distance 2.
constexpr MisState kRoot = 0xffffffffU;

STRAKE_HD bool is_undecided(MisState state) { return state > kExcluded && state < kRoot; }

/// The number that is hashed to give a node its priority. It is the node's global number, counted
/// as if the fixed unknowns had been eliminated.
struct NodeSeeds {
  Count first;
  const Index* places;  ///< Among this rank's free nodes. Null if all are free.

  STRAKE_HD Count operator[](Index node) const {
    return first + (places != nullptr ? places[node] : node);
  }
};

/// A node is free, and not fixed, if one of its rows has a nonzero scale.
struct MarkFreeNodes {
  const double* scales;
  int size;
  Index* marks;

  STRAKE_HD void operator()(Count node) const {
    marks[node] = 0;
    for (int r = 0; r < size; ++r) marks[node] |= scales[node * size + r] > 0 ? 1 : 0;
  }
};

/// The connection of node i to node j is strong if c(i, j) > θᵢ · maxₖ c(i, k). For scalars, c is
/// −Re (aᵢⱼ + aⱼᵢ) / 2, and for blocks it is the Frobenius norm of the scaled block. The kernel
/// also gives each node its first state.
template <class W>
struct FindStrongConnections {
  /// A node is isolated if its connections are at most this share of its row's l1 norm. Jacobi's
  /// method then divides the row's error by 5 or more in each step, with no coarse level.
  static constexpr double kLeastCoupling = 1.0 / 6;
  /// θᵢ is the threshold plus this factor times the row's largest positive entry, which is taken
  /// relative to the strongest connection and capped at 1/2. On stretched bilinear elements that
  /// raises 0.25 to 0.4, which is above the 1/4 of the misleading connections across corners.
  static constexpr double kRisePerPositive = 0.3;
  NodeLayout matrix;
  const W* values;
  const W* adjoint_values;  ///< Null if the matrix is Hermitian.
  const double* scales;
  bool is_phase_scaled;
  double threshold;
  Index longest_row;
  NodeSeeds seeds;
  Strength* strengths;  ///< Those of dense rows must be zero already.
  MisState* states;

  [[nodiscard]] STRAKE_HD double connection(Index node, Index entry) const {
    const Index other = matrix.columns[entry];
    if (other == node) return 0;
    const int size = matrix.width;
    if (size == 1) {
      const double own = -signed_coupling(values[entry], is_phase_scaled);
      return adjoint_values != nullptr ? (own - real_part(adjoint_values[entry])) / 2 : own;
    }
    double squares = 0;
    for (int r = 0; r < size; ++r) {
      const W* line = values + matrix.place(node, entry, r, 0);
      for (int c = 0; c < size; ++c)
        squares += squared_magnitude(scales[node * size + r] * line[c] * scales[other * size + c]);
    }
    return std::sqrt(squares);
  }

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const Index begin = matrix.offsets[node];
    const Index end = matrix.offsets[node + 1];
    if (end - begin > longest_row) {
      if (group.lane() == 0) states[node] = kIsolated;
      return;
    }
    double strongest = 0;
    double positive = 0;
    double total = 0;
    for (Index entry = begin + group.lane(); entry < end; entry += group.lanes()) {
      const double own = connection(node, entry);
      positive = std::max(positive, -own);
      strongest = std::max(strongest, own);
      total += std::fabs(own);
    }
    strongest = group.max(strongest);
    total = group.sum(total) * (matrix.width == 1 ? scales[node] * scales[node] : 1);
    const bool is_connected = strongest > 0 && total > kLeastCoupling;
    const double unit = is_connected ? 1 / strongest : 0;
    const double least = threshold + std::min(group.max(positive) * unit, 0.5) * kRisePerPositive;
    for (Index entry = begin + group.lane(); entry < end; entry += group.lanes()) {
      const double share = connection(node, entry) * unit;
      strengths[entry] = share > least ? static_cast<Strength>(1.25 + 254 * share) : 0;
    }
    // The priority depends on the global number alone, so every partition has the same roots.
    const auto priority = static_cast<MisState>(splitmix64(seeds[node]) >> 33U) + kExcluded + 1;
    if (group.lane() == 0) states[node] = is_connected ? priority : kIsolated;
  }
};

/// Lists the nodes on which a round still has work, in any order. counts[0] gets their number, and
/// counts[1] becomes 1 if any is undecided.
struct ListOpenNodes {
  const Index* nodes;  ///< The candidates. Null stands for all nodes, here and below.
  const MisState* states;
  const MisState* nearby;
  Index* open;
  Index* counts;

  STRAKE_HD void operator()(Count i) const {
    const Index node = nodes != nullptr ? nodes[i] : static_cast<Index>(i);
    const bool is_open = is_undecided(states[node]);
    if (is_open) atomic_max(counts + 1, 1);
    if (is_open || is_undecided(nearby[node])) open[atomic_add(counts, 1)] = node;
  }
};

/// Finds the highest state within distance 1. `nearby` must start as undecided states.
struct PropagateStates {
  StrengthGraph graph;
  const Index* nodes;
  const MisState* states;
  MisState* nearby;

  template <class Group>
  STRAKE_HD void operator()(Index i, Group group) const {
    const Index node = nodes != nullptr ? nodes[i] : i;
    if (!is_undecided(nearby[node])) return;  // A decided maximum is final.
    const MisState highest = graph.highest(node, group, states, states[node]);
    if (group.lane() == 0) nearby[node] = highest;
  }
};

/// An undecided node becomes a root if its priority is the highest within distance 2, and is
/// excluded if there is a root within that distance.
struct SelectRoots {
  StrengthGraph graph;
  const Index* nodes;
  const MisState* nearby;
  MisState* states;

  template <class Group>
  STRAKE_HD void operator()(Index i, Group group) const {
    const Index node = nodes != nullptr ? nodes[i] : i;
    const MisState own = states[node];
    if (!is_undecided(own)) return;
    MisState highest = nearby[node];
    if (highest != kRoot) highest = graph.highest(node, group, nearby, highest);
    if (group.lane() == 0 && (highest == own || highest == kRoot))
      states[node] = highest == own ? kRoot : kExcluded;
  }
};

/// Marks the roots that get an aggregate: those with a neighbour that is not isolated.
struct MarkRoots {
  StrengthGraph graph;
  const MisState* states;
  Index* marks;

  STRAKE_HD void operator()(Count node) const {
    const Index end = states[node] == kRoot ? graph.offsets[node + 1] : 0;
    Index entry = graph.offsets[node];
    while (entry < end &&
           (graph.strengths[entry] == 0 || states[graph.columns[entry]] == kIsolated))
      ++entry;
    marks[node] = entry < end ? 1 : 0;
  }
};

struct NumberRoots {
  const Index* places;
  Count first;
  Count* aggregates;

  STRAKE_HD void operator()(Count node) const {
    aggregates[node] = places[node + 1] > places[node] ? first + places[node] : -1;
  }
};

/// A node with no aggregate joins the one to which it is most strongly connected. With
/// `SumsStrengths`, all its connections to one aggregate count together.
template <bool SumsStrengths>
struct JoinAggregates {
  StrengthGraph graph;
  Numbering nodes;
  NodeSeeds seeds;
  const Count* aggregates;
  Count* joined;
  Index* parents;  ///< Gets the entry through which each node joined. It may be null.

  /// Orders by the strength, and breaks ties by a hash.
  [[nodiscard]] STRAKE_HD std::uint64_t merit(Index node, std::uint64_t strength,
                                              Count rival) const {
    constexpr unsigned kHashBits = 16;
    return strength << kHashBits | splitmix64(rival + seeds[node]) >> (64 - kHashBits);
  }

  template <class Group>
  [[nodiscard]] STRAKE_HD Count strongest_in_sum(Index node, Group group) const {
    Count chosen = -1;
    std::uint64_t best = 0;
    graph.each_label(node, group, aggregates, [&](Count aggregate, Index strength) {
      const std::uint64_t own = merit(node, strength, aggregate);
      if (own > best) chosen = aggregate;
      best = std::max(best, own);
    });
    return chosen;
  }

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const Count own = aggregates[node];
    const Count chosen = own < 0 && SumsStrengths ? strongest_in_sum(node, group) : own;
    if (own >= 0 || (SumsStrengths && parents == nullptr)) {
      if (group.lane() == 0) joined[node] = chosen;
      return;
    }
    // A key holds the merit, and then the entry's place in the row.
    constexpr unsigned kEntryBits = 24;
    const Index begin = graph.offsets[node];
    std::uint64_t best = 0;
    graph.each_neighbour(node, group, [&](Index entry, Index other) {
      const Count aggregate = aggregates[other];
      if (aggregate < 0 || (SumsStrengths && aggregate != chosen)) return;
      const Count rival = parents != nullptr ? nodes.global(other) : aggregate;
      best = std::max(best,
                      merit(node, graph.strengths[entry], rival) << kEntryBits | (entry - begin));
    });
    best = group.max(best);
    if (group.lane() != 0) return;
    const auto entry = begin + static_cast<Index>(best % (1U << kEntryBits));
    joined[node] = best > 0 ? aggregates[graph.columns[entry]] : own;
    if (best > 0 && parents != nullptr) parents[node] = entry;
  }
};

}  // namespace strake::detail
