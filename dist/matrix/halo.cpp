#include "dist/matrix/halo.hpp"

#include <cstdint>

#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"
#include "kernels/primitives.hpp"
#include "kernels/sparse/splitting.hpp"
#include "kernels/vector/interleaving.hpp"

namespace strake::detail {
namespace {

/// Null if there is nothing to send or to receive.
std::unique_ptr<Exchange> connect(Runtime& runtime, Routes routes, std::size_t element_bytes,
                                  const void* outgoing, void* incoming) {
  for (auto* messages : {&routes.sends, &routes.receives})
    std::erase_if(*messages, [](const Message& message) { return message.count == 0; });
  if (routes.sends.empty() && routes.receives.empty()) return nullptr;
  return runtime.communicator().connect(routes, element_bytes, outgoing, incoming);
}

/// Calls run() with those of the exchange's neighbours that have not failed, and waits for it.
template <class Run>
void among_neighbours(Runtime& runtime, Exchange* exchange, Run run) {
  if (exchange == nullptr) return;
  std::vector<int> ranks;
  for (const auto* messages : {&exchange->routes().sends, &exchange->routes().receives})
    for (const Message& message : *messages) ranks.push_back(message.rank);
  runtime.comm().with_neighbours(std::move(ranks), [&](std::span<const int> absent) {
    for (const int rank : absent) exchange->leave_out(rank);
    run();
    runtime.device().wait();
  });
}

/// Cuts ascending keys into a message for each rank r, which has those from starts[r] on. `places`
/// gets the keys as counted from there. The lists can be long, so they never leave the device.
std::vector<Message> cut_by_rank(Device& device, const Buffer<Count>& keys,
                                 std::span<const Count> starts, Buffer<Index>& places) {
  if (keys.size() == 0) return {};
  const auto bounds = Buffer<Count>::from_host(device, starts);
  places = {device, keys.size()};
  for_each(device, keys.size(),
           CountFromStarts{bounds.data(), static_cast<Index>(bounds.size()), keys.data(),
                           places.data()});
  Buffer<Index> firsts(device, bounds.size());
  for_each(device, bounds.size(),
           FindPlaces{keys.data(), to_index(keys.size(), "halo elements"), bounds.data(),
                      firsts.data()});
  return messages_between(firsts.to_host());
}

}  // namespace

Halo::Halo(Runtime& runtime, Partition owners, Buffer<Count> ghosts)
    : runtime_(&runtime), owners_(std::move(owners)), ghosts_(std::move(ghosts)) {
  Buffer<Index> asked;
  routes_.receives = cut_by_rank(runtime.device(), ghosts_, owners_.starts(), asked);
  routes_.sends = receives_for(runtime.comm(), routes_.receives);
  sent_ = exchanged(runtime, {routes_.receives, routes_.sends}, asked);
}

Halo Halo::offered(Runtime& runtime, Partition owners, const Buffer<Count>& offers) {
  Device& device = runtime.device();
  Halo halo(runtime, std::move(owners));
  std::vector<Count> starts(halo.owners_.ranks() + 1);
  for (int rank = 0; rank < std::ssize(starts); ++rank) starts[rank] = Count{rank} * halo.own();
  halo.routes_.sends = cut_by_rank(device, offers, starts, halo.sent_);
  halo.routes_.receives = receives_for(runtime.comm(), halo.routes_.sends);
  const Buffer<Index> coming = exchanged(runtime, halo.routes_, halo.sent_);
  halo.ghosts_ = {device, coming.size()};
  for (const Message& message : halo.routes_.receives) {
    for_each(device, message.count,
             AddStart{halo.owners_.first(message.rank), coming.data() + message.first,
                      halo.ghosts_.data() + message.first});
  }
  return halo;
}

Halo Halo::copy() const {
  Halo same(*runtime_, owners_);
  same.ghosts_ = Buffer<Count>::copy_of(runtime_->device(), ghosts_.data(), ghosts_.size());
  same.routes_ = routes_;
  same.sent_ = Buffer<Index>::copy_of(runtime_->device(), sent_.data(), sent_.size());
  return same;
}

Numbering Halo::numbering_with(const Buffer<Count>& ghosts) const {
  const int rank = runtime_->comm().rank();
  return {owners_.first(rank), static_cast<Index>(owners_.size(rank)), ghosts.data(),
          static_cast<Index>(ghosts.size())};
}

template <class V>
void Halo::fetch(const V* own_values, V* ghost_values, int node_size) const {
  if (runtime_->comm().size() == 1) return;
  HaloExchange<V> exchange(*this, 1, node_size, HaloDirections::forward);
  among_neighbours(*runtime_, exchange.forward_.get(), [&] {
    exchange.start({own_values});
    exchange.finish({ghost_values});
  });
}

template <class T>
HaloExchange<T>::HaloExchange(Runtime& runtime, const Routes& routes, const Index* sent,
                              int columns, int node_size, HaloDirections directions)
    : device_(&runtime.device()),
      sends_(routes.sends),
      sent_(sent),
      columns_(columns),
      node_size_(node_size),
      directions_(directions),
      own_messages_(*device_, elements_in(routes.sends) * node_size * columns),
      ghost_messages_(*device_, elements_in(routes.receives) * node_size * columns),
      ghosts_(*device_, columns > 1 ? elements_in(routes.receives) * node_size : 0, columns) {
  const std::size_t node_bytes = sizeof(T) * node_size * columns;
  forward_ = connect(runtime, routes, node_bytes, own_messages_.data(), ghost_messages_.data());
  if (directions == HaloDirections::forward) return;
  reverse_ = connect(runtime, {routes.receives, routes.sends}, node_bytes, ghost_messages_.data(),
                     own_messages_.data());
}

template <class T>
void HaloExchange<T>::start(MultiVectorView<const T> x) {
  if (x.columns != columns_)
    fail(ErrorCode::internal, "a halo exchange was given columns that were not reserved");
  if (!forward_) return;
  for_each(*device_, own_messages_.size(),
           PackMessage<T>{{sent_, node_size_, columns_, x.stride}, x.data, own_messages_.data()});
  forward_->start();
}

template <class T>
void HaloExchange<T>::finish(MultiVectorView<T> ghosts) {
  if (!forward_) return;
  forward_->finish();
  const Interleaving layout{nullptr, node_size_, columns_, ghosts.stride};
  for_each(*device_, ghost_messages_.size(),
           UnpackMessage<T>{layout, ghost_messages_.data(), ghosts.data});
}

template <class T>
MultiVectorView<const T> HaloExchange<T>::finish() {
  if (columns_ > 1) {
    finish(ghosts_);
    return ghosts_;
  }
  if (forward_) forward_->finish();
  return {ghost_messages_.data()};
}

template <class T>
void HaloExchange<T>::add_back(MultiVectorView<const T> ghosts, MultiVectorView<T> y) {
  if (directions_ != HaloDirections::both)
    fail(ErrorCode::internal, "a forward halo exchange was run in reverse");
  if (!reverse_) return;
  const Interleaving in_order{nullptr, node_size_, columns_, ghosts.stride};
  for_each(*device_, ghost_messages_.size(),
           PackMessage<T>{in_order, ghosts.data, ghost_messages_.data()});
  reverse_->start();
  reverse_->finish();
  // Several neighbours may add to one element, so each neighbour gets a launch of its own.
  const Count node_values = Count{node_size_} * columns_;
  for (const Message& message : sends_) {
    const Interleaving layout{sent_ + message.first, node_size_, columns_, y.stride};
    for_each(*device_, message.count * node_values,
             AddMessage<T>{layout, own_messages_.data() + message.first * node_values, y.data});
  }
}

void exchange_once(Runtime& runtime, const Routes& routes, std::size_t element_bytes,
                   const void* outgoing, void* incoming) {
  const auto exchange = connect(runtime, routes, element_bytes, outgoing, incoming);
  among_neighbours(runtime, exchange.get(), [&] {
    exchange->start();
    exchange->finish();
  });
}

Buffer<Count> foreign_among(Device& device, const Numbering& numbering,
                            const Buffer<Count>& nodes) {
  Buffer<Index> places(device, nodes.size() + 1);
  for_each(device, nodes.size(), MarkForeign{numbering, nodes.data(), places.data()});
  Buffer<Count> foreign(device, counts_to_offsets(device, places));
  for_each(device, nodes.size(), KeepMarked{places.data(), nodes.data(), foreign.data()});
  return sorted_distinct(device, foreign, places.data());
}

Halo halo_of_used_ghosts(Runtime& runtime, Partition owners, const Numbering& numbering,
                         Buffer<Index>& columns) {
  Device& device = runtime.device();
  Buffer<Count> used;
  if (numbering.ghost_count > 0) {
    Buffer<Index> places(device, numbering.ghost_count + 1);
    places.zero();
    for_each(device, columns.size(), MarkUsedGhosts{numbering.own, columns.data(), places.data()});
    used = {device, counts_to_offsets(device, places)};
    for_each(device, numbering.ghost_count,
             KeepMarked{places.data(), numbering.ghosts, used.data()});
  }
  Halo halo(runtime, std::move(owners), std::move(used));
  if (halo.ghosts().size() < numbering.ghost_count) {
    for_each(device, columns.size(),
             Renumber{numbering, halo.numbering(), columns.data(), columns.data()});
  }
  return halo;
}

#define STRAKE_INSTANTIATE(T)     \
  template class HaloExchange<T>; \
  template void Halo::fetch(const T*, T*, int) const;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)
STRAKE_INSTANTIATE(Count)
STRAKE_INSTANTIATE(std::uint32_t)

}  // namespace strake::detail
