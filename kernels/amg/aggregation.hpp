// Kernels that find strong links, and gather nodes into aggregates round roots three links apart.
#pragma once

#include <cstdint>

#include "kernels/amg/phases.hpp"
#include "kernels/atomic.hpp"
#include "kernels/random.hpp"
#include "kernels/sparse/numbering.hpp"

namespace strake::detail {

/// 0 for a weak link or the diagonal, and up to 255 for the strongest of its row.
using Strength = std::uint8_t;

struct StrengthGraph : CsrPattern {
  const Strength* strengths;

  /// Shares a row's strong links among the lanes, and calls visit(entry, column).
  template <class Group, class Visit>
  STRAKE_HD void each_neighbour(Index row, Group group, Visit visit) const {
    const Index end = offsets[row + 1];
    for (Index entry = offsets[row] + group.lane(); entry < end; entry += group.lanes()) {
      const Index column = read_only(columns + entry);
      if (read_only(strengths + entry) > 0) visit(entry, column);
    }
  }
};

/// A node's part in the election of roots. Between `kExcluded` and `kRoot` it is a candidate's lot.
using MisState = std::uint32_t;
constexpr MisState kIsolated = 0;  ///< It joins no aggregate, and is left to the smoother.
constexpr MisState kExcluded = 1;
constexpr MisState kRoot = 0xffffffffU;

STRAKE_HD bool is_undecided(MisState state) { return state > kExcluded && state < kRoot; }

/// What a node's random priorities are drawn from: its global number or, where there are fixed
/// unknowns, the number that it would have with those eliminated.
struct NodeSeeds {
  Count first;
  const Index* places;  ///< Among this rank's free nodes. Null if all are free.

  STRAKE_HD Count operator[](Index node) const {
    return first + (places != nullptr ? places[node] : node);
  }
};

/// A node is free if one of its rows has a scale.
struct MarkFreeNodes {
  const double* scales;
  int size;
  Index* marks;

  STRAKE_HD void operator()(Count node) const {
    marks[node] = 0;
    for (int r = 0; r < size; ++r) marks[node] |= scales[node * size + r] > 0 ? 1 : 0;
  }
};

template <class W>
struct FindStrongConnections {
  /// The smoother alone deals with a row whose links are a smaller share of its size.
  static constexpr double kLeastCoupling = 1.0 / 6;
  static constexpr double kRisePerPush = 0.3;
  NodeLayout matrix;
  const W* values;
  const W* adjoint_values;  ///< Null if the matrix is Hermitian.
  const double* scales;
  bool is_phase_scaled;
  double threshold;
  Index longest_row;
  NodeSeeds seeds;
  Strength* strengths;
  MisState* states;

  [[nodiscard]] STRAKE_HD double pull(Index node, Index entry) const {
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
    double strongest = 0;
    double push = 0;
    double total = 0;
    for (Index entry = begin + group.lane(); entry < end; entry += group.lanes()) {
      const double own = pull(node, entry);
      push = std::max(push, -own);
      strongest = std::max(strongest, own);
      total += std::fabs(own);
    }
    strongest = group.max(strongest);
    total = group.sum(total) * (matrix.width == 1 ? scales[node] * scales[node] : 1);
    const bool takes_part = strongest > 0 && total > kLeastCoupling && end - begin <= longest_row;
    const double unit = takes_part ? 1 / strongest : 0;
    // In a stretched element, what pulls across the corners is cancelled by what pushes along the
    // long side. So a row that pushes must ask more of its links.
    const double least = threshold + std::min(group.max(push) * unit, 0.5) * kRisePerPush;
    for (Index entry = begin + group.lane(); entry < end; entry += group.lanes()) {
      const double share = pull(node, entry) * unit;
      strengths[entry] = share > least ? static_cast<Strength>(1.25 + 254 * share) : 0;
    }
    // The lot depends on the global number alone, so every partition elects the same roots.
    const auto lot = static_cast<MisState>(splitmix64(seeds[node]) >> 33U) + kExcluded + 1;
    if (group.lane() == 0) states[node] = takes_part ? lot : kIsolated;
  }
};

/// The highest state within one link. `best` starts as any candidate's.
struct PropagateStates {
  StrengthGraph links;
  const MisState* states;
  MisState* best;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    if (!is_undecided(best[node])) return;  // It can change no more.
    MisState highest = states[node];
    links.each_neighbour(node, group, [&](Index /*entry*/, Index other) {
      highest = std::max(highest, read_only(states + other));
    });
    highest = group.max(highest);
    if (group.lane() == 0) best[node] = highest;
  }
};

/// A candidate wins if it stands highest within two links, and is beaten by a root there.
struct SelectRoots {
  StrengthGraph links;
  const MisState* best;
  MisState* states;
  Index round;
  Index* last_open_round;

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const MisState own = states[node];
    if (!is_undecided(own)) return;
    MisState highest = best[node];
    links.each_neighbour(node, group, [&](Index /*entry*/, Index other) {
      highest = std::max(highest, read_only(best + other));
    });
    highest = group.max(highest);
    if (group.lane() != 0) return;
    if (highest == own || highest == kRoot) {
      states[node] = highest == own ? kRoot : kExcluded;
    } else {
      atomic_raise(last_open_round, round);
    }
  }
};

/// A root whose links all end at aloof nodes gets no aggregate.
struct MarkRoots {
  StrengthGraph links;
  const MisState* states;
  Index* marks;

  STRAKE_HD void operator()(Count node) const {
    const Index end = states[node] == kRoot ? links.offsets[node + 1] : 0;
    Index entry = links.offsets[node];
    while (entry < end &&
           (links.strengths[entry] == 0 || states[links.columns[entry]] == kIsolated))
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

/// A node with no aggregate joins the one that it is most strongly linked to.
struct JoinAggregates {
  StrengthGraph links;
  Numbering nodes;
  NodeSeeds seeds;
  bool adds_links;  ///< Several may lead to one aggregate.
  const Count* aggregates;
  Count* joined;
  Index* parents;  ///< Gets the entry by which it joined, unless null.

  [[nodiscard]] STRAKE_HD Index strength_towards(Index node, Count aggregate) const {
    Index total = 0;
    for (Index entry = links.offsets[node]; entry < links.offsets[node + 1]; ++entry)
      total += aggregates[links.columns[entry]] == aggregate ? links.strengths[entry] : 0;
    return total;
  }

  template <class Group>
  STRAKE_HD void operator()(Index node, Group group) const {
    const Count own = aggregates[node];
    // The strength, then a lot to break ties, then the link.
    constexpr unsigned kLinkBits = 24;
    constexpr unsigned kLotBits = 16;
    const Index begin = links.offsets[node];
    std::uint64_t best = 0;
    if (own < 0) {
      links.each_neighbour(node, group, [&](Index entry, Index other) {
        const Count aggregate = aggregates[other];
        if (aggregate < 0) return;
        const std::uint64_t strength =
            adds_links ? strength_towards(node, aggregate) : links.strengths[entry];
        const Count rival = parents != nullptr ? nodes.global(other) : aggregate;
        const std::uint64_t lot = splitmix64(rival + seeds[node]) >> (64 - kLotBits);
        best = std::max(best, (strength << kLotBits | lot) << kLinkBits | (entry - begin));
      });
    }
    best = group.max(best);
    if (group.lane() != 0) return;
    const auto entry = begin + static_cast<Index>(best % (1U << kLinkBits));
    joined[node] = best > 0 ? aggregates[links.columns[entry]] : own;
    if (best > 0 && parents != nullptr) parents[node] = entry;
  }
};

}  // namespace strake::detail
