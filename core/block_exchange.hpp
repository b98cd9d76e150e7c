#pragma once

#include "core/communicator.hpp"
#include "core/multivector.hpp"
#include "kernels/drivers.hpp"
#include "kernels/vector/interleaving.hpp"

namespace strake::detail {

/// An exchange for all columns of a block, with one message for each neighbour. The ranks must
/// agree between making it and using it.
template <class T>
class BlockExchange {
 public:
  /// The routes count nodes. `sent` lists the outgoing ones, unless it is null and they are the
  /// first; it must outlive this.
  BlockExchange(Device& device, Communicator& communicator, const Routes& routes, const Index* sent,
                int columns, int node_size = 1)
      : device_(&device),
        layout_{sent, node_size, columns, 0},
        outgoing_(device, elements_in(routes.sends) * node_size * columns),
        incoming_(device, elements_in(routes.receives) * node_size * columns) {
    if (outgoing_.size() + incoming_.size() == 0) return;
    exchange_ = communicator.connect(routes, sizeof(T) * node_size * columns, outgoing_.data(),
                                     incoming_.data());
  }

  void start(MultiVectorView<const T> x) {
    layout_.stride = x.stride;
    for_each(*device_, outgoing_.size(), PackMessage<T>{layout_, x.data, outgoing_.data()});
    if (exchange_) exchange_->start();
  }

  void finish(MultiVectorView<T> arrivals) {
    if (exchange_) exchange_->finish();
    const Interleaving layout{nullptr, layout_.node_size, layout_.columns, arrivals.stride};
    for_each(*device_, incoming_.size(), UnpackMessage<T>{layout, incoming_.data(), arrivals.data});
  }

 private:
  Device* device_;
  Interleaving layout_;
  Buffer<T> outgoing_;
  Buffer<T> incoming_;
  std::unique_ptr<Exchange> exchange_;
};

}  // namespace strake::detail
