// The halo of a rank: the elements of a distributed vector that it reads but does not own, which
// are called its ghosts. A Halo is the plan of who sends what, and a HaloExchange moves the values.
#pragma once

#include <memory>
#include <utility>

#include "core/multivector.hpp"
#include "dist/matrix/halo_plan.hpp"
#include "dist/runtime/runtime.hpp"
#include "kernels/sparse/numbering.hpp"

namespace strake::detail {

/// A device array that either belongs to someone else, or lies in `storage`.
template <class V>
struct MaybeOwned {
  const V* data = nullptr;
  Buffer<V> storage;

  MaybeOwned() = default;
  explicit MaybeOwned(const V* elsewhere) : data(elsewhere) {}
  explicit MaybeOwned(Buffer<V> own) : data(own.data()), storage(std::move(own)) {}
};

/// The plan counts nodes, and each exchange says how many values a node has. An array "over the
/// halo" has the values of the own nodes first, and then those of the ghosts.
class Halo {
 public:
  /// Collective. `ghosts` are global and ascending.
  Halo(Runtime& runtime, Partition owners, Buffer<Count> ghosts);
  /// Collective. Here the senders decide. For each own node i that the rank r gets as a ghost,
  /// `offers` has r · (own nodes) + i, in ascending order.
  static Halo offered(Runtime& runtime, Partition owners, const Buffer<Count>& offers);
  [[nodiscard]] Halo copy() const;

  [[nodiscard]] Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] const Partition& owners() const { return owners_; }
  [[nodiscard]] const Buffer<Count>& ghosts() const { return ghosts_; }
  [[nodiscard]] Index own() const { return numbering().own; }
  [[nodiscard]] Index size() const { return numbering().size(); }
  [[nodiscard]] Numbering numbering() const { return numbering_with(ghosts_); }
  /// The same own nodes with other ghosts, which must outlive the result.
  [[nodiscard]] Numbering numbering_with(const Buffer<Count>& ghosts) const;
  [[nodiscard]] const Routes& routes() const { return routes_; }
  /// The own nodes that other ranks read, in the order of routes().sends.
  [[nodiscard]] const Buffer<Index>& sent() const { return sent_; }

  // The next three are for set-up code: they are collective, allocate, and wait for the device.
  // They involve only the neighbours, so they are no check for errors on other ranks.

  /// Exchanges once.
  template <class V>
  void fetch(const V* own_values, V* ghost_values, int node_size = 1) const;
  /// Fills in the ghosts of an array over the halo.
  template <class V>
  void fill(V* values, int node_size = 1) const {
    fetch(values, values + Count{own()} * node_size, node_size);
  }
  /// Returns an array over the halo. On one rank that is the given array itself.
  template <class V>
  [[nodiscard]] MaybeOwned<V> extend(const V* own_values, int node_size = 1) const {
    if (runtime_->comm().size() == 1) return MaybeOwned<V>(own_values);
    Device& device = runtime_->device();
    Buffer<V> extended(device, Count{size()} * node_size);
    device.copy(extended.data(), own_values, sizeof(V) * node_size * own(), Stream::main);
    fill(extended.data(), node_size);
    return MaybeOwned<V>(std::move(extended));
  }

 private:
  Halo(Runtime& runtime, Partition owners) : runtime_(&runtime), owners_(std::move(owners)) {}

  Runtime* runtime_;
  Partition owners_;
  Buffer<Count> ghosts_;
  Routes routes_;
  Buffer<Index> sent_;
};

/// Whether an exchange can also run in reverse. On a GPU under MPI that doubles its pinned memory.
enum class HaloDirections { forward, both };

/// Moves the ghosts of all columns of a multivector, with one message for each neighbour. Only the
/// constructor allocates, and the other calls only enqueue work, so they can be recorded. The ranks
/// must check for errors between constructing it and using it.
///
/// T is one of the four scalars, Count or std::uint32_t.
template <class T>
class HaloExchange {
 public:
  /// The halo must outlive it.
  HaloExchange(const Halo& halo, int columns, int node_size = 1,
               HaloDirections directions = HaloDirections::both)
      : HaloExchange(halo.runtime(), halo.routes(), halo.sent().data(), columns, node_size,
                     directions) {}
  /// For any routes. `sent` lists the outgoing nodes, and null means all nodes in their order.
  HaloExchange(Runtime& runtime, const Routes& routes, const Index* sent, int columns,
               int node_size = 1, HaloDirections directions = HaloDirections::forward);

  [[nodiscard]] int columns() const { return columns_; }

  /// Sends the elements of x that other ranks need. Work enqueued before finish() overlaps this.
  void start(MultiVectorView<const T> x);
  void finish(MultiVectorView<T> ghosts);
  /// Leaves the ghosts in the exchange's own storage, which saves a copy for one column.
  MultiVectorView<const T> finish();

  /// The adjoint of the exchange: adds each ghost to the element of y on the rank that owns it.
  /// The contributions are added in the order of the ranks, so the bits are always the same.
  void add_back(MultiVectorView<const T> ghosts, MultiVectorView<T> y);

 private:
  friend class Halo;

  Device* device_;
  std::vector<Message> sends_;
  const Index* sent_;
  int columns_;
  int node_size_;
  HaloDirections directions_;
  Buffer<T> own_messages_;    ///< The values of the sent nodes, with each node's side by side.
  Buffer<T> ghost_messages_;  ///< Likewise for the ghosts.
  MultiVector<T> ghosts_;     ///< Empty for one column.
  // Both are null on a rank with no neighbours.
  std::unique_ptr<Exchange> forward_;
  std::unique_ptr<Exchange> reverse_;
};

/// Collective. Exchanges two device buffers that need no packing, and waits for the result. It
/// is no check for errors on ranks other than the neighbours.
void exchange_once(Runtime& runtime, const Routes& routes, std::size_t element_bytes,
                   const void* outgoing, void* incoming);

/// The same into a new buffer.
template <class V>
Buffer<V> exchanged(Runtime& runtime, const Routes& routes, const Buffer<V>& outgoing) {
  Buffer<V> incoming(runtime.device(), elements_in(routes.receives));
  exchange_once(runtime, routes, sizeof(V), outgoing.data(), incoming.data());
  return incoming;
}

/// The distinct global numbers in `nodes` that other ranks own, in ascending order.
Buffer<Count> foreign_among(Device& device, const Numbering& numbering, const Buffer<Count>& nodes);

/// Collective. The halo of just those ghosts that occur in `columns`, which are given in
/// `numbering` and are converted to the numbering of the result.
Halo halo_of_used_ghosts(Runtime& runtime, Partition owners, const Numbering& numbering,
                         Buffer<Index>& columns);

}  // namespace strake::detail
