// Each row looks for the pressure of its cell, and the rows that choose one pressure form a cell.
//
// A cell's pressure drives the fluxes through all its faces, so it occurs in the equations of the
// cell and of all its neighbours. Those are the equations of all the unknowns in any of the cell's
// rows. The candidates of row i are therefore the columns j of that row with the most paths
// i → k → j in the graph of A. Where whole blocks are stored, they are the cell's unknowns.
//
// The other unknowns act only downstream, so the pressure is the candidate with the most nonzeros
// in its column. They tie in a cell with no inflow. There the other terms of a row are those of the
// neighbours' pressures, and the own pressure is the candidate that cancels them.
//
// In a dead end, or beside cells in which a phase cannot move, a neighbour's pressure is a
// candidate too. It shows by its sign, which is opposite to that of its diagonal entry unless the
// equations have different signs. If whole blocks are stored, it also shows by its longer column.
//
// Nothing in the matrix names a cell's other unknowns. They are ordered by their diagonal entries,
// which tells them apart wherever their signs or their units differ.
#include "dist/problem/scattered_cells.hpp"

#include "dist/matrix/adjoint.hpp"
#include "dist/matrix/global_rows.hpp"
#include "dist/matrix/transfers.hpp"
#include "dist/problem/structure.hpp"
#include "dist/runtime/global_sums.hpp"
#include "kernels/coupled/scattered_cells.hpp"

namespace strake::detail {
namespace {

/// How a row tells its own pressure from a neighbour's, where both are candidates.
enum class Clue { sign, column_length };

struct Choices {
  Buffer<Count> pressures;
  Buffer<double> diagonal;  ///< Its real part.
};

template <class W>
Choices choose_pressures(const NodePattern& pattern, const W* values, Index longest, Clue clue) {
  Device& device = pattern.device();
  const Halo& halo = pattern.columns;
  const GhostRows with_ghosts(pattern, halo);
  Choices choices{{device, halo.own()}, {device, halo.own()}};
  Buffer<Mark> candidates(device, pattern.layout.entries);
  Buffer<Index> scores(device, halo.size());
  HaloExchange<std::uint32_t> exchange(halo, 1);
  pattern.runtime().comm().check_errors();
  choices.diagonal.zero();
  candidates.zero();
  scores.zero();
  for_each(device, halo.own(),
           ScorePressures<W>{pattern.layout, with_ghosts.layout(), values, longest,
                             clue == Clue::column_length, candidates.data(), scores.data(),
                             choices.diagonal.data()});
  auto* words = reinterpret_cast<std::uint32_t*>(scores.data());
  exchange.add_back({words + halo.own()}, {words});
  halo.fill(words);
  const MaybeOwned<double> diagonal = halo.extend(choices.diagonal.data());
  for_each(device, halo.own(),
           ChoosePressures<W>{pattern.layout, values, halo.numbering(), clue == Clue::sign,
                              candidates.data(), scores.data(), diagonal.data,
                              choices.pressures.data()});
  device.wait();
  return choices;
}

/// The unknowns for each pressure, or 0 if the equations are not like a reservoir's.
template <class W>
int cell_size(const NodePattern& pattern, const W* values, const Buffer<Count>& pressures) {
  using Kernel = CountBalances<W>;
  const Halo& halo = pattern.columns;
  const MaybeOwned<Count> all = halo.extend(pressures.data());
  const auto counts = global_sums(pattern.runtime(), halo.own(),
                                  Kernel{pattern.layout, values, halo.numbering(), all.data});
  // A flow's pressure gradient cancels too, but is not centred, and in a solid the rest cancels as
  // often. Wells and tight rock leave many rows uncancelled, as they do in the sampled layouts.
  const bool is_reservoir = 4 * counts[Kernel::kCentred] > 3 * counts[Kernel::kBalances] &&
                            4 * counts[Kernel::kCancelled] > counts[Kernel::kBalances] &&
                            4 * counts[Kernel::kRestCancelled] < 3 * counts[Kernel::kCancelled];
  if (!is_reservoir) return 0;
  const Count size = pattern.rows.total() / static_cast<Count>(counts[Kernel::kPressures]);
  return size <= SampleComponents<W>::kMostComponents ? static_cast<int>(size) : 0;
}

/// The choices form a matrix with one entry in each row, whose transpose lists the cells.
std::optional<ScatteredCells> gather_cells(Runtime& runtime, const Partition& rows, int size,
                                           Choices choices) {
  Device& device = runtime.device();
  const int rank = runtime.comm().rank();
  const GlobalRows<double> cells = transposed_rows(
      matrix_of_equal_rows<double>(runtime, rows, rows, 1, std::move(choices.pressures),
                                   std::move(choices.diagonal)),
      false);
  Buffer<Count> sorted(device, cells.columns.size());
  const double complete =
      global_sums(runtime, rows.size(rank),
                  OrderCells{size, rows.first(rank), cells.offsets.data(), cells.columns.data(),
                             cells.values.data(), sorted.data()})[0];
  if (static_cast<Count>(complete) * size != rows.total()) return {};

  const Partition owners = Partition::from_sizes(runtime.comm().gather_all(sorted.size()));
  const auto permutation =
      matrix_of_equal_rows<double>(runtime, owners, rows, 1, std::move(sorted));
  const Buffer<Count> places = transposed_rows(permutation, false).columns;
  auto labels = std::make_shared<Buffer<Mark>>(device, places.size());
  for_each(device, places.size(), LabelPlaces{size, places.data(), labels->data()});
  // Some ranks may own far more pressures than others, so the cells are dealt out as the rows are.
  return ScatteredCells{size, rows_under(with_whole_nodes(rows, size), permutation).columns,
                        std::move(labels)};
}

}  // namespace

Partition with_whole_nodes(const Partition& rows, int node_size) {
  std::vector<Count> starts;
  for (const Count start : rows.starts()) starts.push_back(start - start % node_size);
  return Partition(std::move(starts));
}

template <class T>
std::optional<ScatteredCells> find_scattered_cells(const DistMatrix<T>& matrix, Index longest) {
  using Sample = SampleCellRows<T>;
  // All rows of a reservoir but the pressures' own pass as a rule, and those are half or more.
  const Sample sample{view_of(matrix), matrix.rows.total()};
  if (4 * global_sums(matrix.runtime, Sample::kSamples, sample)[0] < Sample::kSamples) return {};
  const NodeRows<T> rows(matrix);
  const MaybeOwned<Wide<T>> values = rows.values(Remainders::dropped);
  for (const Clue clue : {Clue::sign, Clue::column_length}) {
    Choices choices = choose_pressures(rows.pattern(), values.data, longest, clue);
    const int size = cell_size(rows.pattern(), values.data, choices.pressures);
    if (size < 2) continue;
    if (auto cells = gather_cells(matrix.runtime, matrix.rows, size, std::move(choices)))
      return cells;
  }
  return {};
}

#define STRAKE_INSTANTIATE(T) \
  template std::optional<ScatteredCells> find_scattered_cells(const DistMatrix<T>&, Index);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
