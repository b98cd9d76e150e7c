#include "dist/amg/halo.hpp"

#include <utility>

#include "kernels/drivers.hpp"
#include "kernels/primitives.hpp"

namespace strake::detail {
namespace {

constexpr std::size_t kWord = sizeof(std::uint32_t);

std::unique_ptr<Exchange> connect(Runtime& runtime, Routes routes, std::size_t element_bytes,
                                  const void* outgoing, void* incoming) {
  for (auto* messages : {&routes.sends, &routes.receives})
    std::erase_if(*messages, [](const Message& message) { return message.count == 0; });
  if (routes.sends.empty() && routes.receives.empty()) return nullptr;
  return runtime.communicator().connect(routes, element_bytes, outgoing, incoming);
}

}  // namespace

void transfer(Runtime& runtime, const Routes& routes, std::size_t element_bytes,
              const void* outgoing, void* incoming) {
  const auto exchange = connect(runtime, routes, element_bytes, outgoing, incoming);
  runtime.comm().check_errors();
  if (!exchange) return;
  exchange->start();
  exchange->finish();
  runtime.device().wait();
}

Buffer<Count> foreign_among(Device& device, const Numbering& numbering,
                            const Buffer<Count>& nodes) {
  Buffer<Index> places(device, nodes.size() + 1);
  for_each(device, nodes.size(), MarkForeign{numbering, nodes.data(), places.data()});
  Buffer<Count> foreign(device, counts_to_offsets(device, places));
  for_each(device, nodes.size(), KeepMarked{places.data(), nodes.data(), foreign.data()});
  return sorted_distinct(device, foreign, places.data());
}

Halo::Halo(Runtime& runtime, Partition nodes, Buffer<Count> ghosts)
    : runtime_(&runtime), nodes_(std::move(nodes)), ghosts_(std::move(ghosts)) {
  const Requests asked = halo_requests(ghosts_.to_host(), nodes_);
  follow({asked, runtime.comm().all_to_all(asked)});
}

Halo::Halo(Runtime& runtime, Partition nodes, const Requests& offered)
    : runtime_(&runtime), nodes_(std::move(nodes)) {
  const Requests coming = runtime.comm().all_to_all(offered);
  std::vector<Count> ghosts;
  for (int rank = 0; rank < nodes_.ranks(); ++rank) {
    for (const Index node : coming[rank]) ghosts.push_back(nodes_.first(rank) + node);
  }
  ghosts_ = Buffer<Count>::from_host(runtime.device(), ghosts);
  follow({coming, offered});
}

void Halo::follow(const HaloPlan& plan) {
  routes_ = plan.routes;
  sent_ = Buffer<Index>::from_host(runtime_->device(), plan.sent_elements);
}

Numbering Halo::numbering_with(const Buffer<Count>& ghosts) const {
  const int rank = runtime_->comm().rank();
  return {nodes_.first(rank), static_cast<Index>(nodes_.size(rank)), ghosts.data(),
          static_cast<Index>(ghosts.size())};
}

void Halo::fill_bytes(void* elements, std::size_t node_bytes) const {
  if (runtime_->comm().size() == 1) return;
  const Refill refill(*this, elements, node_bytes);
  runtime_->comm().check_errors();
  refill();
  runtime_->device().wait();
}

Refill::Refill(const Halo& halo, void* elements, std::size_t node_bytes)
    : device_(&halo.runtime().device()),
      outgoing_(*device_, halo.sent().size() * static_cast<Count>(node_bytes / kWord)),
      gather_{halo.sent().data(), static_cast<Index>(node_bytes / kWord),
              static_cast<const std::uint32_t*>(elements), outgoing_.data()},
      exchange_(connect(halo.runtime(), halo.routes(), node_bytes, outgoing_.data(),
                        static_cast<std::byte*>(elements) + halo.own() * node_bytes)) {}

void Refill::operator()() const {
  if (!exchange_) return;
  for_each(*device_, outgoing_.size(), gather_);
  exchange_->start();
  exchange_->finish();
}

}  // namespace strake::detail
