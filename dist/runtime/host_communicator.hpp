#pragma once

#include <strake/error.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "dist/runtime/mpi_basics.hpp"
#include "kernels/scalar.hpp"

namespace strake::detail {

/// The ranks, as the host talks to them. Every collective starts by asking whether a rank has
/// failed, and a rank that fails inside collectively() joins that question. So an exception
/// anywhere in local work reaches all ranks at their next collective. Every wait has a deadline.
class HostCommunicator {
 public:
  HostCommunicator(MPI_Comm communicator, std::optional<double> timeout_seconds);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool has_lost_peer() const { return has_lost_peer_; }

  template <class Body>
  auto collectively(Body body) {
    try {
      if constexpr (std::is_void_v<decltype(body())>) {
        body();
        check_errors();
      } else {
        auto result = body();
        check_errors();
        return result;
      }
    } catch (...) {
      share_current_exception();
    }
  }

  bool any(bool flag) { return max(Count{flag ? 1 : 0}) > 0; }
  void check_errors() { poll(nullptr, {}); }

  Count sum(Count value) { return poll(nullptr, {.sum = value}).sum; }
  Count min(Count value) { return ~max(~value); }
  Count max(Count value) { return poll(nullptr, {.most = value}).most; }
  double max(double value) { return poll(nullptr, {.most_real = value}).most_real; }
  void sum_each(std::span<double> values);
  void max_each(std::span<Count> values);

  template <class V>
  std::vector<V> gather_all(const V& value) {
    std::vector<V> all(size_);
    gather_bytes(&value, all.data(), sizeof(V));
    return all;
  }

  /// The first rank's value.
  template <class V>
  V broadcast(V value) {
    static_assert(std::is_trivially_copyable_v<V>);
    check_errors();
    broadcast_bytes(&value, sizeof(V), 0);
    return value;
  }
  std::string broadcast(std::string text);

  /// Refuses ranks that pass different text for `what`.
  void require_same(const std::string& text, std::string_view what);

  /// outgoing[r] goes to rank r; the result is by sender.
  template <class V>
  std::vector<std::vector<V>> all_to_all(std::vector<std::vector<V>> outgoing) {
    std::vector<std::span<const std::byte>> sends(size_);
    for (int r = 0; r < size_; ++r) {
      if (r != rank_) sends[r] = std::as_bytes(std::span(outgoing[r]));
    }
    const std::vector<Count> bytes = announce(sends);
    std::vector<std::vector<V>> incoming(size_);
    std::vector<std::span<std::byte>> receives(size_);
    for (int r = 0; r < size_; ++r) {
      incoming[r].resize(bytes[r] / sizeof(V));
      receives[r] = std::as_writable_bytes(std::span(incoming[r]));
    }
    swap_bytes(sends, receives);
    incoming[rank_] = std::move(outgoing[rank_]);
    return incoming;
  }

  /// All ranks' values, end to end, on every rank.
  template <class V>
  std::vector<V> concatenate(const std::vector<V>& own) {
    std::vector<V> all;
    for (const std::vector<V>& part : all_to_all(std::vector<std::vector<V>>(size_, own)))
      all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  /// `receiver` gets the text of `sender`; the others get nothing.
  std::string send(int sender, int receiver, std::string text);

  /// A new communicator with the same ranks.
  void duplicate_into(MpiHandle& handle);
  /// A new communicator with the ranks on this host.
  void split_by_host_into(MpiHandle& handle);

  void wait(std::span<MPI_Request> requests);
  /// Lets MPI finish what other ranks are waiting for, while this one waits for something else.
  void progress();
  /// Throws if a wait of `seconds` has passed the deadline.
  void check_deadline(double seconds);

 private:
  /// The question of failure carries a number along, which spares that a round of its own.
  struct Ballot {
    Count sum = 0;
    Count most = 0;
    double most_real = 0;
    int first_failed = 0;
    int failures = 0;
  };
  struct Counting;

  Ballot poll(const Error* failure, Ballot own);
  [[noreturn]] void share_current_exception();
  void reduce(void* values, std::size_t count, MPI_Datatype type, MPI_Op op);
  void broadcast_bytes(void* bytes, std::size_t count, int root);
  void gather_bytes(const void* mine, void* all, std::size_t each);
  /// The bytes that each rank will send to this one. Only those that send any say so.
  std::vector<Count> announce(const std::vector<std::span<const std::byte>>& sends);
  void swap_bytes(const std::vector<std::span<const std::byte>>& sends,
                  const std::vector<std::span<std::byte>>& receives);

  std::optional<double> timeout_seconds_;
  MpiHandle communicator_;
  int rank_ = 0;
  int size_ = 1;
  bool has_lost_peer_ = false;
};

}  // namespace strake::detail
