#pragma once

#include <strake/error.hpp>

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "dist/runtime/mpi_basics.hpp"
#include "kernels/scalar.hpp"

namespace strake::detail {

/// The MPI collectives that host code uses, with collective error handling.
///
/// Every collective starts with an error check, a reduction that tells whether any rank has failed.
/// A rank that throws inside collectively() takes part in that check, so an exception in local work
/// is thrown on all ranks at their next collective. A few numbers ride in the check itself, so most
/// collectives need nothing else. Every wait has a timeout.
class HostCommunicator {
 public:
  HostCommunicator(MPI_Comm communicator, std::optional<double> timeout_seconds);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool has_lost_peer() const { return why_lost_.has_value(); }

  [[nodiscard]] std::optional<double> timeout_seconds() const { return timeout_seconds_; }
  /// Local. Throws a communication error, and makes every later call throw it too.
  [[noreturn]] void give_up(const std::string& why);

  /// Runs `body`. If it throws on any rank, all ranks throw the same error.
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
  /// The collective error check on its own. It throws if any rank has failed.
  void check_errors() { reduce_status(nullptr, {}); }

  Count sum(Count value) { return reduce_status(nullptr, {.sum = value}).sum; }
  Count min(Count value) { return ~max(~value); }
  Count max(Count value) { return reduce_status(nullptr, {.maxima = {value}}).maxima[0]; }
  double max(double value) { return reduce_status(nullptr, {.max_real = value}).max_real; }
  void sum_each(std::span<double> values);
  void max_each(std::span<Count> values);

  template <class V>
  std::vector<V> gather_all(const V& value) {
    std::vector<V> all(size_);
    gather_bytes(&value, all.data(), sizeof(V));
    return all;
  }

  /// Returns rank 0's value.
  template <class V>
  V broadcast(V value) {
    static_assert(std::is_trivially_copyable_v<V>);
    broadcast_checked(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }
  std::string broadcast(std::string text);

  /// Throws if the ranks pass different text. `what` names the text in the message.
  void require_same(const std::string& text, std::string_view what);

  /// Runs an exchange with some ranks, which must name this one too, with no collective.
  ///
  /// Each rank first tells its neighbours that it is ready, and one that has failed answers that it
  /// is absent. exchange(absent) must leave those out. If there are any, this rank then joins the
  /// error check, and throws.
  void with_neighbours(std::vector<int> ranks,
                       const std::function<void(std::span<const int> absent)>& exchange);

  /// Tells each rank r the number outgoing[r], and returns what each has told this one. A zero
  /// costs no message.
  std::vector<Count> exchange_counts(std::vector<Count> outgoing);

  /// A sparse all-to-all: outgoing[r] goes to rank r, and the result is indexed by sender. Empty
  /// parts cost no message.
  template <class V>
  std::vector<std::vector<V>> all_to_all(std::vector<std::vector<V>> outgoing) {
    std::vector<std::span<const std::byte>> sends(size_);
    std::vector<Count> bytes(size_);
    for (int r = 0; r < size_; ++r) {
      if (r != rank_) sends[r] = std::as_bytes(std::span(outgoing[r]));
      bytes[r] = std::ssize(sends[r]);
    }
    bytes = exchange_counts(std::move(bytes));
    std::vector<std::vector<V>> incoming(size_);
    std::vector<std::span<std::byte>> receives(size_);
    for (int r = 0; r < size_; ++r) {
      incoming[r].resize(bytes[r] / sizeof(V));
      receives[r] = std::as_writable_bytes(std::span(incoming[r]));
    }
    exchange_bytes(std::move(sends), std::move(receives));
    incoming[rank_] = std::move(outgoing[rank_]);
    return incoming;
  }

  /// Gives every rank the values of all ranks, concatenated in rank order.
  template <class V>
  std::vector<V> concatenate(const std::vector<V>& own) {
    std::vector<V> all;
    for (const std::vector<V>& part : all_to_all(std::vector<std::vector<V>>(size_, own)))
      all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  /// `receiver` gets the text of `sender`; the others get nothing.
  std::string send(int sender, int receiver, std::string text);

  /// Creates a communicator with the same ranks.
  void duplicate_into(MpiHandle& handle);
  /// Creates a communicator with the ranks on this host.
  void split_by_host_into(MpiHandle& handle);

  void wait(std::span<MPI_Request> requests, const std::function<void()>& meanwhile = {});
  /// Drives MPI's progress while this rank waits for something else, since other ranks may be
  /// waiting for its messages.
  void progress();
  /// Throws if a wait of `seconds` exceeds the timeout, or if a peer was lost earlier.
  void check_deadline(double seconds);

 private:
  /// What the error check reduces. A failed rank cannot know which collective the others are in, so
  /// its size is fixed. It is still short enough for latency alone to count.
  struct RankStatus {
    static constexpr std::size_t kCarried = 16;
    Count sum = 0;
    std::array<Count, kCarried> maxima{};
    double max_real = 0;
    std::array<double, kCarried> sums{};
    int first_failed = 0;
    int failures = 0;
  };
  struct StatusReduction;

  /// Throws if MPI has ended, or if a peer has been lost.
  void require_peers();
  /// `meanwhile` is called during the wait. With a failure, turn_away() is called in its place.
  RankStatus reduce_status(const Error* failure, RankStatus own,
                           const std::function<void()>& meanwhile = {});
  /// Answers the ranks that wait for this one in with_neighbours() or in an all-to-all.
  void turn_away();
  /// A rank can be one error check ahead of another, so these tags alternate with the checks.
  [[nodiscard]] int tag_for(int first_tag) const { return first_tag + (is_odd_check_ ? 1 : 0); }
  void broadcast_checked(std::span<std::byte> bytes);
  [[noreturn]] void share_current_exception();
  void reduce(void* values, std::size_t count, MPI_Datatype type, MPI_Op op,
              const std::function<void()>& meanwhile = {});
  void broadcast_bytes(void* bytes, std::size_t count, int root);
  void gather_bytes(const void* mine, void* all, std::size_t each);
  void exchange_bytes(std::vector<std::span<const std::byte>> sends,
                      std::vector<std::span<std::byte>> receives);

  std::optional<double> timeout_seconds_;
  MpiHandle communicator_;
  int rank_ = 0;
  int size_ = 1;
  std::optional<std::string> why_lost_;
  bool is_odd_check_ = false;
};

}  // namespace strake::detail
