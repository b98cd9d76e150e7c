#include "dist/matrix/repartition.hpp"

#include <algorithm>

#include "core/graphs/separator.hpp"
#include "core/preconditioners/fill.hpp"
#include "dist/matrix/host_rows.hpp"
#include "dist/matrix/scotch.hpp"
#include "kernels/drivers.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// For each rank, the own rows that go there.
template <class T>
Requests destinations(const HostRows<T>& rows, int node_size) {
  const DistMatrix<T>& matrix = rows.source;
  HostCommunicator& comm = matrix.runtime.comm();
  std::vector<Edge> edges;
  std::vector<Count> nodes;
  for (Index i = 0; i < rows.rows(); ++i) {
    const Count node = rows.global(i) / node_size;
    if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
    for (const Index j : rows.row(i)) {
      const Edge edge{node, rows.global(j) / node_size};
      if (edge.to != node && (edges.empty() || edges.back() != edge)) edges.push_back(edge);
    }
  }
  const Partition vertices = Partition::even(ceil_div(matrix.rows.total(), node_size), comm.size());
  std::vector<int> parts(vertices.size(comm.rank()), comm.rank());
  if constexpr (kScotchBuilt) {
    if (comm.any(!edges.empty())) parts = partition_graph(comm, vertices, edges);
  }
  parts = fetch_elements(comm, vertices, parts, nodes);
  Requests going(comm.size());
  for (Index i = 0; i < rows.rows(); ++i)
    going[parts[rows.global(i) / node_size - nodes.front()]].push_back(i);
  return going;
}

}  // namespace

template <class T>
bool Repartition<T>::is_possible(const DistMatrix<T>& given) {
  if constexpr (kScotchBuilt) {
    if (!has_own_scotch()) return false;
  }
  return kScotchBuilt && given.entries + given.rows.total() < Count{1} << 30U;
}

template <class T>
auto Repartition<T>::make(const DistMatrix<T>& given, int node_size)
    -> std::unique_ptr<Repartition> {
  Device& device = given.runtime.device();
  HostCommunicator& comm = given.runtime.comm();
  const HostRows<T> rows(given);
  const Requests going = destinations(rows, node_size);
  const HaloPlan plan(comm.all_to_all(going), going);

  // A rank numbers its new rows by where they come from, which keeps their order.
  Count own = 0;
  for (const Message& message : plan.routes.receives) own += message.count;
  const Partition owners = Partition::from_sizes(comm.gather_all(own));
  std::vector<std::vector<Count>> firsts(comm.size());
  for (const Message& message : plan.routes.receives)
    firsts[message.rank] = {owners.first(comm.rank()) + message.first};
  firsts = comm.all_to_all(std::move(firsts));
  std::vector<Count> numbers(rows.rows());
  for (int rank = 0; rank < comm.size(); ++rank) {
    for (const Index row : going[rank]) numbers[row] = firsts[rank].front()++;
  }

  DistMatrix<T> copy = rows.renumbered(owners, numbers, numbers);
  auto order = Buffer<Index>::from_host(device, plan.sent_elements);
  Buffer<Index> inverse = positions_in(device, order);
  return std::make_unique<Repartition>(Repartition{std::move(copy), given.first_row(), plan.routes,
                                                   std::move(order), std::move(inverse),
                                                   std::move(numbers)});
}

template <class T>
void Repartition<T>::take_values(const DistMatrix<T>& given) {
  matrix.copy_values(HostRows<T>(given).renumbered(matrix.rows, new_rows, new_rows));
}

template <class T>
template <class V>
DistVectors<V> Repartition<T>::renumbered_copy(MultiVectorView<const V> given) const {
  Runtime& runtime = matrix.runtime;
  DistVectors<V> vectors(runtime, matrix.rows, given.columns);
  HaloExchange<V> exchange(runtime, routes, sent.data(), 1);
  runtime.comm().check_errors();
  for (Count j = 0; j < given.columns; ++j) {
    exchange.start({given[j]});
    exchange.finish({vectors.view()[j]});
  }
  runtime.device().wait();
  return vectors;
}

template <class T>
void Repartition<T>::send_back(MultiVectorView<const T> renumbered,
                               MultiVectorView<T> given) const {
  Runtime& runtime = matrix.runtime;
  HaloExchange<T> exchange(runtime, {routes.receives, routes.sends}, nullptr, 1);
  runtime.comm().check_errors();
  for (Count j = 0; j < given.columns; ++j) {
    exchange.start({renumbered[j]});
    const T* arrived = exchange.finish().data;
    for_each(runtime.device(), sent.size(), Gather<T>{returned.data(), arrived, given[j]});
  }
  runtime.device().wait();
}

template <class T>
Count Repartition<T>::given_row(Count row) const {
  const auto found = std::ranges::find(new_rows, row);
  return matrix.runtime.comm().max(
      found != new_rows.end() ? first_given_row + (found - new_rows.begin()) : 0);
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
