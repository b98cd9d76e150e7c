#include "dist/partition/repartition.hpp"

#include <algorithm>

#include "dist/matrix/ghost_rows.hpp"
#include "dist/matrix/split_pattern.hpp"
#include "kernels/partition/moving_rows.hpp"
#include "kernels/primitives.hpp"
#include "kernels/vector/elementwise.hpp"
#include "kernels/vector/searching.hpp"

namespace strake::detail {
namespace {

/// The kernels' view of the rows that leave. `starts` must outlive it.
template <class T>
MovedRows moved_rows(const DistMatrix<T>& given, const RowMoves& moves,
                     const Buffer<Count>& starts) {
  Index ghosts_below = 0;
  for (const Message& message : given.halo.routes().receives)
    ghosts_below += message.rank < given.rank() ? message.count : 0;
  return {moves.sent.data(),
          given.split.local.view().pattern(),
          given.split.halo.view().pattern(),
          given.split.halo.row_ids.data(),
          ghosts_below,
          moves.numbers.data(),
          starts.data(),
          moves.owners.ranks()};
}

/// Sends one number in place of each of the routes' messages.
std::vector<Index> one_for_each_message(Runtime& runtime, Routes routes,
                                        const std::vector<Index>& numbers) {
  for (auto* messages : {&routes.sends, &routes.receives}) {
    for (Index first = 0; Message & message : *messages) message = {message.rank, first++, 1};
  }
  return exchanged(runtime, routes, Buffer<Index>::from_host(runtime.device(), numbers)).to_host();
}

/// Sends the rows' lengths, which `moves` has in place of its offsets. Returns the offsets of the
/// rows that arrive.
Buffer<Index> plan_local_entries(Runtime& runtime, const Routes& rows, EntryMoves& moves) {
  Device& device = runtime.device();
  Buffer<Index> offsets(device, elements_in(rows.receives) + 1);
  exchange_once(runtime, rows, sizeof(Index), moves.sent_offsets.data(), offsets.data());
  to_index(sum_counts(device, offsets), "entries");
  scan_counts(device, moves.sent_offsets);
  scan_counts(device, offsets);
  moves.routes = {in_entries(device, rows.sends, moves.sent_offsets),
                  in_entries(device, rows.receives, offsets)};
  return offsets;
}

/// Most rows have no halo entries, so only each message's total is sent.
void plan_halo_entries(Runtime& runtime, const Routes& rows, EntryMoves& moves) {
  scan_counts(runtime.device(), moves.sent_offsets);
  moves.routes = {in_entries(runtime.device(), rows.sends, moves.sent_offsets), rows.receives};
  std::vector<Index> counts(rows.sends.size());
  std::ranges::transform(moves.routes.sends, counts.begin(), &Message::count);
  counts = one_for_each_message(runtime, rows, counts);
  Index first = 0;
  for (auto count = counts.begin(); Message & message : moves.routes.receives) {
    message = {message.rank, first, *count++};
    first = to_index(Count{first} + message.count, "entries");
  }
}

template <class V>
Buffer<V> gathered(Device& device, const Buffer<Index>& order, const Buffer<V>& values) {
  Buffer<V> result(device, order.size());
  for_each(device, order.size(), Gather<V>{order.data(), values.data(), result.data()});
  return result;
}

/// Sorts the columns within each of the ascending rows, and returns where each entry was.
Buffer<Index> sort_rows(Device& device, const Buffer<Index>& given_rows, Index row_count,
                        Buffer<Index>& columns, Index column_count) {
  const Buffer<Index> by_column = sort_keys(device, columns, column_count);
  Buffer<Index> rows = gathered(device, by_column, given_rows);
  const Buffer<Index> by_row = sort_keys(device, rows, row_count);
  columns = gathered(device, by_row, columns);
  return gathered(device, by_row, by_column);
}

}  // namespace

RowMoves::RowMoves(const Halo& given, Buffer<Index> parts)
    : returned(given.runtime().device(), given.own()),
      numbers(given.runtime().device(), given.size()) {
  Device& device = given.runtime().device();
  HostCommunicator& comm = given.runtime().comm();
  const int ranks = comm.size();
  sent = sort_keys(device, parts, ranks);
  Buffer<Index> found(device, ranks + 1);
  for_each(device, ranks + 1, FindStarts<Index>{parts.data(), given.own(), 1, found.data()});
  routes.sends = messages_between(found.to_host());
  routes.receives = receives_for(comm, routes.sends);
  owners = Partition::from_sizes(comm.gather_all(elements_in(routes.receives)));

  // Each sender is told in return where its rows start among the receiver's.
  std::vector<Index> places(routes.receives.size());
  std::ranges::transform(routes.receives, places.begin(), &Message::first);
  places = one_for_each_message(given.runtime(), {routes.receives, routes.sends}, places);
  std::vector<Count> shifts(ranks);
  for (auto place = places.begin(); const Message& message : routes.sends)
    shifts[message.rank] = owners.first(message.rank) + *place++ - message.first;
  const auto device_shifts = Buffer<Count>::from_host(device, shifts);
  for_each(device, given.own(),
           NumberMovedRows{parts.data(), sent.data(), device_shifts.data(), numbers.data(),
                           returned.data()});
  given.fill(numbers.data());
}

template <class T>
struct Repartition<T>::Packed {
  Buffer<T> local_values;
  Buffer<T> halo_values;
  Buffer<Index> local_columns;
  Buffer<Count> halo_columns;
  Buffer<Index> halo_rows;
};

template <class T>
Repartition<T>::Repartition(const DistMatrix<T>& given, Buffer<Index> parts)
    : first_given_row_(given.first_row()),
      moves_(given.halo, std::move(parts)),
      matrix_(given.runtime, moves_.owners, moves_.owners, move_rows(given)) {
  move_remainders(given);
}

template <class T>
SplitRows<T> Repartition<T>::move_rows(const DistMatrix<T>& given) {
  Runtime& runtime = given.runtime;
  Device& device = runtime.device();
  to_index(given.split.entries(), "entries");
  const auto starts = Buffer<Count>::from_host(device, moves_.owners.starts());
  for (EntryMoves* block : {&local_moves_, &halo_moves_})
    block->sent_offsets = {device, given.local_rows() + 1};
  for_each(device, given.local_rows(),
           CountMovedEntries{moved_rows(given, moves_, starts), local_moves_.sent_offsets.data(),
                             halo_moves_.sent_offsets.data()});
  SplitRows<T> split;
  split.local.offsets = plan_local_entries(runtime, moves_.routes, local_moves_);
  plan_halo_entries(runtime, moves_.routes, halo_moves_);

  Packed packed =
      pack(given, given.split.local.values.data(), given.split.halo.values.data(), true);
  split.local.columns =
      exchanged(runtime, local_moves_.routes, std::exchange(packed.local_columns, {}));
  const Buffer<Index> rows =
      exchanged(runtime, halo_moves_.routes, std::exchange(packed.halo_rows, {}));
  Buffer<Index> columns(device, rows.size());
  split.halo_columns = sorted_distinct(
      device, exchanged(runtime, halo_moves_.routes, std::exchange(packed.halo_columns, {})),
      columns.data());
  halo_order_ = sort_rows(device, rows, split.local.rows(), columns,
                          static_cast<Index>(split.halo_columns.size()));
  Buffer<Index> offsets(device, split.local.offsets.size());
  for_each(device, offsets.size(),
           FindStarts<Index>{rows.data(), static_cast<Index>(rows.size()), 1, offsets.data()});
  split.halo = without_empty_rows<T>(device, NodePattern::layout_of(offsets, columns, 1, 1));

  split.local.values = {device, split.local.columns.size()};
  deliver(runtime, packed, split.local.values.data(), split.halo.values.data());
  return split;
}

template <class T>
auto Repartition<T>::pack(const DistMatrix<T>& given, const T* local, const T* halo,
                          bool with_columns) const -> Packed {
  Device& device = given.runtime.device();
  const Count local_count = elements_in(local_moves_.routes.sends);
  const Count halo_count = elements_in(halo_moves_.routes.sends);
  Packed packed{{device, local_count},
                {device, halo_count},
                {device, with_columns ? local_count : 0},
                {device, with_columns ? halo_count : 0},
                {device, with_columns ? halo_count : 0}};
  const auto starts = Buffer<Count>::from_host(device, moves_.owners.starts());
  for_each(
      device, given.local_rows(),
      PackMovedEntries<T>{moved_rows(given, moves_, starts), local_moves_.sent_offsets.data(),
                          halo_moves_.sent_offsets.data(), local, halo, packed.local_values.data(),
                          packed.halo_values.data(), packed.local_columns.data(),
                          packed.halo_columns.data(), packed.halo_rows.data()});
  return packed;
}

template <class T>
void Repartition<T>::deliver(Runtime& runtime, const Packed& packed, T* local, T* halo) const {
  Buffer<T> unsorted(runtime.device(), halo_order_.size());
  exchange_once(runtime, local_moves_.routes, sizeof(T), packed.local_values.data(), local);
  exchange_once(runtime, halo_moves_.routes, sizeof(T), packed.halo_values.data(), unsorted.data());
  for_each(runtime.device(), unsorted.size(), Gather<T>{halo_order_.data(), unsorted.data(), halo});
}

template <class T>
void Repartition<T>::move_remainders([[maybe_unused]] const DistMatrix<T>& given) {
  if constexpr (kIsSingle<T>) {
    Runtime& runtime = given.runtime;
    const bool has_any =
        runtime.comm().any(given.local_remainders.size() + given.halo_remainders.size() > 0);
    matrix_.local_remainders = {runtime.device(), has_any ? matrix_.split.local.entries() : 0};
    matrix_.halo_remainders = {runtime.device(), has_any ? matrix_.split.halo.entries() : 0};
    if (!has_any) return;
    deliver(runtime,
            pack(given, given.local_remainders.data(), given.halo_remainders.data(), false),
            matrix_.local_remainders.data(), matrix_.halo_remainders.data());
  }
}

template <class T>
void Repartition<T>::take_values(const DistMatrix<T>& given) {
  deliver(given.runtime,
          pack(given, given.split.local.values.data(), given.split.halo.values.data(), false),
          matrix_.split.local.values.data(), matrix_.split.halo.values.data());
  move_remainders(given);
  ++matrix_.revision;
}

template <class T>
template <class V>
DistVectors<V> Repartition<T>::renumbered_copy(MultiVectorView<const V> given) const {
  Runtime& runtime = matrix_.runtime;
  Device& device = runtime.device();
  const Count rows = moves_.sent.size();
  DistVectors<V> vectors(runtime, matrix_.rows, given.columns);
  // A first guess is mostly zero, and then need not travel.
  double nonzeros = 0;
  for (Count j = 0; j < given.columns && nonzeros == 0; ++j)
    nonzeros = reduce_to_host(device, rows, CountNonzeros<V>{given[j]})[0];
  Buffer<V> packed(device, rows);
  if (!runtime.comm().any(nonzeros > 0)) {
    vectors.values.zero();
    return vectors;
  }
  for (Count j = 0; j < given.columns; ++j) {
    for_each(device, rows, Gather<V>{moves_.sent.data(), given[j], packed.data()});
    exchange_once(runtime, moves_.routes, sizeof(V), packed.data(), vectors.view()[j]);
  }
  runtime.comm().check_errors();
  return vectors;
}

template <class T>
void Repartition<T>::send_back(MultiVectorView<const T> renumbered,
                               MultiVectorView<T> given) const {
  Runtime& runtime = matrix_.runtime;
  Buffer<T> arrived(runtime.device(), moves_.sent.size());
  for (Count j = 0; j < given.columns; ++j) {
    exchange_once(runtime, {moves_.routes.receives, moves_.routes.sends}, sizeof(T), renumbered[j],
                  arrived.data());
    for_each(runtime.device(), arrived.size(),
             Gather<T>{moves_.returned.data(), arrived.data(), given[j]});
  }
  runtime.device().wait();
  runtime.comm().check_errors();
}

template <class T>
Count Repartition<T>::given_row(Count row) const {
  const std::vector<Count> numbers = moves_.numbers.to_host(0, moves_.sent.size());
  const auto found = std::ranges::find(numbers, row);
  return matrix_.runtime.comm().max(
      found != numbers.end() ? first_given_row_ + (found - numbers.begin()) : 0);
}

#define STRAKE_INSTANTIATE(T)    \
  template class Repartition<T>; \
  template DistVectors<T> Repartition<T>::renumbered_copy(MultiVectorView<const T>) const;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)
template DistVectors<double> Repartition<float>::renumbered_copy(
    MultiVectorView<const double>) const;
template DistVectors<Complex<double>> Repartition<Complex<float>>::renumbered_copy(
    MultiVectorView<const Complex<double>>) const;

}  // namespace strake::detail
