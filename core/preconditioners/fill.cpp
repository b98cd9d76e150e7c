#include "core/preconditioners/fill.hpp"

#include "core/formats/ordering.hpp"
#include "core/formats/selection.hpp"
#include "kernels/fail.hpp"
#include "kernels/preconditioners/fill.hpp"
#include "kernels/triangular/analysis.hpp"

namespace strake::detail {
namespace {

/// Sorts the coordinates that list(coordinates) enqueues, and removes duplicates.
template <class List>
Csr<Index> pattern_of(Device& device, Index rows, Count slots, List list) {
  Buffer<Index> levels(device, to_index(slots, "entries of the factors"));
  TaggedRows tagged;
  {
    Buffer<Index> row_indices(device, slots);
    Buffer<Index> columns(device, slots);
    list(Coordinates{row_indices.data(), columns.data(), levels.data()});
    tagged = tag_coordinates(device, slots, row_indices.data(), columns.data(), rows, 0);
  }
  const Csr<Index> sorted = gather_in_order<Index>(device, std::move(tagged), nullptr);
  const CsrView<Index> view = sorted.view();
  const Selection firsts(device, view.lines(), StartsRun{view.pattern()});
  Csr<Index> distinct{firsts.offsets(), {device, firsts.size()}, {device, firsts.size()}, {}};
  for_each(device, view.entries,
           KeepSelected{view, firsts.view(), levels.data(), distinct.columns.data(),
                        distinct.values.data()});
  return distinct;
}

/// Adds the entries of that level to a pattern that has all those below it.
Csr<Index> with_fill(VectorSpace& space, const Csr<Index>& pattern, Index level) {
  Device& device = space.device();
  const CsrView<Index> view = pattern.view();
  const Elimination elimination{view};
  const double pairs = reduce_to_host(device, view.rows, CountEliminations{elimination})[0];
  // Each pair may add an entry, and a rank's entries are numbered by 32-bit indices.
  constexpr double kMostPairs = 2e9;
  if (pairs + view.entries > kMostPairs) {
    fail(ErrorCode::invalid_input,
         "fill of level {} could add {:.3g} entries on one rank, and the limit is {:.3g} in all; "
         "use a lower fill_level, or more ranks",
         level, pairs, kMostPairs);
  }
  // Fail together now, before the other ranks compute a fill that is nearly as large.
  space.communicator().check_errors();
  Buffer<Index> first_slots(device, view.entries + 1);
  for_each_entry(device, view.lines(), CountFill{elimination, level, first_slots.data()});
  return pattern_of(device, view.rows, counts_to_offsets(device, first_slots),
                    [&](Coordinates list) {
                      for_each_entry(device, view.lines(),
                                     ListFill{elimination, level, first_slots.data(), list});
                    });
}

}  // namespace

Buffer<Index> multicolour_order(Device& device, const CsrPattern& a) {
  Buffer<Index> colours(device, a.rows);
  colours.fill_bytes(0xff);
  for_each_in_order(device, Levels{a.rows}, ColourRows{{a, false}, colours.data()});
  return sort_keys(device, colours, ColourRows::kMostColours);
}

Buffer<Index> positions_in(Device& device, const Buffer<Index>& order) {
  Buffer<Index> positions(device, order.size());
  for_each(device, order.size(), InvertOrder{order.data(), positions.data()});
  return positions;
}

Csr<Index> factor_pattern(VectorSpace& space, const CsrPattern& a, Index entries,
                          const Buffer<Index>& order, bool symmetrises, int fill_level) {
  Device& device = space.device();
  const Count off_diagonal = Count{entries} * (symmetrises ? 2 : 1);
  Csr<Index> pattern = pattern_of(device, a.rows, off_diagonal + a.rows, [&](Coordinates list) {
    const Buffer<Index> positions = positions_in(device, order);
    for_each_entry(device, Offsets<>{a.offsets, a.rows, entries},
                   ListOffDiagonal{a.columns, entries, positions.data(), symmetrises, list});
    for_each(device, a.rows, ListDiagonal{off_diagonal, list});
  });
  // If the highest level so far is h, no new entry can have a level above 2h + 1.
  for (Index level = 1, highest = 0; level <= std::min(fill_level, 2 * highest + 1); ++level) {
    const Count before = pattern.entries();
    pattern = with_fill(space, pattern, level);
    if (space.communicator().any(pattern.entries() > before)) highest = level;
  }
  pattern.values = {};
  return pattern;
}

}  // namespace strake::detail
