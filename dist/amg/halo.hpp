// The nodes that a rank reads but does not own, and the ways to bring their values.
#pragma once

#include <cstdint>
#include <memory>

#include "dist/matrix/halo_plan.hpp"
#include "dist/runtime/runtime.hpp"
#include "kernels/amg/borrowing.hpp"
#include "kernels/buffer.hpp"

namespace strake::detail {

/// Device memory that belongs to someone else, or else to `room`.
template <class V>
struct Held {
  const V* data = nullptr;
  Buffer<V> room;

  Held() = default;
  explicit Held(const V* elsewhere) : data(elsewhere) {}
  explicit Held(Buffer<V> own) : data(own.data()), room(std::move(own)) {}
};

/// Collective. One exchange between device buffers, which is over when this returns.
void transfer(Runtime& runtime, const Routes& routes, std::size_t element_bytes,
              const void* outgoing, void* incoming);

/// The distinct ones of `nodes` that are not among the own nodes of `numbering`, ascending.
Buffer<Count> foreign_among(Device& device, const Numbering& numbering, const Buffer<Count>& nodes);

/// An array over a halo has an element for each own node, and then for each ghost.
class Halo {
 public:
  /// Collective. `ghosts` are global and ascending.
  Halo(Runtime& runtime, Partition nodes, Buffer<Count> ghosts);
  /// Collective. From the other side: the own nodes that each rank is to have as ghosts.
  Halo(Runtime& runtime, Partition nodes, const Requests& offered);

  [[nodiscard]] Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] const Partition& nodes() const { return nodes_; }
  [[nodiscard]] const Buffer<Count>& ghosts() const { return ghosts_; }
  [[nodiscard]] Index own() const { return numbering().own; }
  [[nodiscard]] Index size() const { return own() + numbering().ghost_count; }
  [[nodiscard]] Numbering numbering() const { return numbering_with(ghosts_); }
  [[nodiscard]] Numbering numbering_with(const Buffer<Count>& ghosts) const;
  [[nodiscard]] const Routes& routes() const { return routes_; }
  [[nodiscard]] const Buffer<Index>& sent() const { return sent_; }

  /// Collective. Brings the ghosts' elements, `width` for each node.
  template <class V>
  void fill(V* elements, int width = 1) const {
    fill_bytes(elements, sizeof(V) * width);
  }
  /// Collective. As fill, for an array with no room for the ghosts.
  template <class V>
  [[nodiscard]] Held<V> extend(const V* own_elements, int width = 1) const {
    if (runtime_->comm().size() == 1) return Held<V>(own_elements);
    Device& device = runtime_->device();
    Buffer<V> extended(device, Count{size()} * width);
    device.copy(extended.data(), own_elements, sizeof(V) * width * own(), Stream::main);
    fill(extended.data(), width);
    return Held<V>(std::move(extended));
  }

 private:
  void fill_bytes(void* elements, std::size_t node_bytes) const;
  void follow(const HaloPlan& plan);

  Runtime* runtime_;
  Partition nodes_;
  Buffer<Count> ghosts_;
  Routes routes_;
  Buffer<Index> sent_;
};

/// Halo::fill for one array, many times, without allocating or waiting. The halo must outlive it,
/// and the ranks must agree between making it and using it.
class Refill {
 public:
  Refill(const Halo& halo, void* elements, std::size_t node_bytes);

  void operator()() const;

 private:
  Device* device_;
  Buffer<std::uint32_t> outgoing_;
  GatherWords gather_;
  std::unique_ptr<Exchange> exchange_;  ///< Null without neighbours.
};

}  // namespace strake::detail
