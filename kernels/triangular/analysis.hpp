// The analysis phase of level scheduling: kernels that sort a triangle's rows into levels, and copy
// it in that order. core/triangular/sparse_triangle.hpp defines the levels.
#pragma once

#include "kernels/atomic.hpp"
#include "kernels/handover.hpp"
#include "kernels/triangular/views.hpp"

namespace strake::detail {

/// A kernel for for_each_in_order, which visits the rows in the order of sequential substitution. A
/// row's level is one more than the highest among the rows that it depends on. The GPU has its own
/// version.
struct FindLevels {
  TrianglePattern triangle;
  Index* levels;  ///< Indexed by TrianglePattern::turn.
  Index* highest;

  [[nodiscard]] static Index begin(Index turn) { return turn; }
  [[nodiscard]] bool advance(Index turn) const {
    const Dependencies needs = triangle.dependencies(triangle.turn(turn));
    Index level = 0;
    for (Index k = 0; k < needs.count; ++k)
      level = std::max(level, levels[triangle.turn(triangle.column(needs, k))] + 1);
    levels[turn] = level;
    *highest = std::max(*highest, level);
    return true;
  }
};

/// Gives each row its position in the copy, and records where its entries are in the given matrix.
struct PlaceRows {
  TrianglePattern triangle;
  bool is_sorted;  ///< If set, `order` holds the turn at each position on entry.
  Index* order;    ///< The row at each position.
  Index* positions;
  Index* lengths;
  Index* firsts;
  Index* diagonals;
  Index* longest;

  STRAKE_HD void operator()(Count i) const {
    const auto position = static_cast<Index>(i);
    const Index row = triangle.turn(is_sorted ? order[position] : position);
    const Dependencies needs = triangle.dependencies(row);
    order[position] = row;
    positions[row] = position;
    lengths[position] = needs.count;
    firsts[position] = needs.first;
    diagonals[position] = needs.diagonal;
    atomic_max(longest, needs.count);
  }
};

/// Maps each entry of the copy to its entry in the given matrix.
struct EntrySources {
  const Index* offsets;
  const Index* firsts;
  Index direction;

  STRAKE_HD Index operator()(Index position, Index entry) const {
    return read_only(firsts + position) + direction * (entry - read_only(offsets + position));
  }
};

struct PlaceColumns {
  EntrySources sources;
  const Index* given;
  const Index* positions;
  Index* columns;

  STRAKE_HD void operator()(Index position, Index entry) const {
    columns[entry] = read_only(positions + read_only(given + sources(position, entry)));
  }
};

/// A matrix's values, indexed by its own entries or by those of its transpose.
template <class T>
struct GivenValues {
  const T* values;
  const Index* slots;  ///< Null unless transposed.
  bool conjugates;

  STRAKE_HD T operator[](Index entry) const {
    const T value = read_only(values + (slots != nullptr ? read_only(slots + entry) : entry));
    return conjugates ? conjugate(value) : value;
  }
};

template <class T>
struct PlaceValues {
  EntrySources sources;
  GivenValues<T> given;
  T* values;

  STRAKE_HD void operator()(Index position, Index entry) const {
    values[entry] = given[sources(position, entry)];
  }
};

/// Copies the diagonal, and finds its first zero. `pivot` receives twice that row, plus 1 if the
/// zero is stored rather than missing.
template <class T>
struct PlaceDiagonal {
  const Index* order;
  const Index* entries;
  GivenValues<T> given;
  T* diagonal;
  unsigned* pivot;

  STRAKE_HD void operator()(Count position) const {
    const Index entry = entries[position];
    const T value = entry >= 0 ? given[entry] : T{};
    diagonal[position] = value;
    if (is_zero(value))
      atomic_min(pivot, 2 * static_cast<unsigned>(order[position]) + (entry >= 0 ? 1 : 0));
  }
};

/// Greedy colouring, as a kernel for for_each_in_order. Each row takes the lowest colour that none
/// of its earlier neighbours has, which gives red-black order on a five- or seven-point grid. The
/// colours in use are kept in a 64-bit mask, so neighbours may share the last colour.
struct ColourRows {
  TrianglePattern triangle;
  Index* colours;
  static constexpr Index kMostColours = 64;

  struct State {
    Index row;
    Dependencies neighbours;
    Index seen;
    std::uint64_t taken;
  };
  [[nodiscard]] STRAKE_HD State begin(Index row) const {
    return {row, triangle.dependencies(row), 0, 0};
  }
  STRAKE_HD bool advance(State& state) const {
    for (; state.seen < state.neighbours.count; ++state.seen) {
      const Index colour = peek(colours + triangle.column(state.neighbours, state.seen));
      if (is_pending(colour)) return false;
      state.taken |= std::uint64_t{1} << colour;
    }
    Index colour = 0;
    while (colour + 1 < kMostColours && (state.taken >> colour & 1U) != 0) ++colour;
    publish(colours + state.row, colour);
    return true;
  }
};

}  // namespace strake::detail
