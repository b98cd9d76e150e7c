// The interface through which solvers do global sums and halo exchanges. It keeps MPI out of this
// layer; the implementations for several ranks are in dist/runtime.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// A contiguous range of a buffer's elements that goes to, or comes from, one other rank.
struct Message {
  int rank;
  Index first;
  Index count;

  bool operator==(const Message&) const = default;
};

/// The length of the buffer in which the messages lie end to end.
inline Count elements_in(const std::vector<Message>& messages) {
  return messages.empty() ? 0 : Count{messages.back().first} + messages.back().count;
}

struct Routes {
  std::vector<Message> sends;
  std::vector<Message> receives;
};

/// A neighbour exchange between two fixed device buffers.
class Exchange {
 public:
  explicit Exchange(Routes routes) : routes_(std::move(routes)) {}
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  virtual ~Exchange() = default;

  /// Starts sending once the work enqueued so far has filled the outgoing buffer. Later work
  /// overlaps the transfer.
  virtual void start() = 0;
  /// Makes later work wait until the incoming buffer is filled.
  virtual void finish() = 0;

  /// Drops the messages to and from a rank that will not take part.
  void leave_out(int rank) {
    for (auto* messages : {&routes_.sends, &routes_.receives})
      std::erase_if(*messages, [rank](const Message& message) { return message.rank == rank; });
  }
  [[nodiscard]] const Routes& routes() const { return routes_; }

 private:
  Routes routes_;
};

/// The communication that an iteration needs, ordered with the device's main stream.
class Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  [[nodiscard]] virtual int size() const = 0;
  /// Whether sums and exchanges may be enqueued inside Device::record.
  [[nodiscard]] virtual bool is_recordable() const = 0;

  /// Sums device values over the ranks, in place; every rank gets the same bits.
  virtual void sum(double* values, int count) = 0;
  /// The largest `count` of a sum. It covers GMRES's projections at the longest restart, for the
  /// most right-hand sides.
  static constexpr int kMostSums = 1 << 15;
  /// A non-blocking sum. Kernels and exchanges may run between its two halves, but no other sum.
  virtual void start_sum(double* values, int count) = 0;
  virtual void finish_sum() = 0;

  /// Creates an exchange and allocates what it needs. This is local, and sends nothing.
  virtual std::unique_ptr<Exchange> connect(const Routes& routes, std::size_t element_bytes,
                                            const void* outgoing, void* incoming) = 0;

  /// Returns, on the host, whether `flag` is set on any rank. It is also the collective error
  /// check, so call it between the last allocation and the first sum or exchange.
  virtual bool any(bool flag) = 0;
  void check_errors() { any(false); }
};

/// The communicator for a single rank, whose sums and exchanges do nothing.
class SerialCommunicator final : public Communicator {
 public:
  [[nodiscard]] int size() const override { return 1; }
  [[nodiscard]] bool is_recordable() const override { return true; }
  void sum(double* /*values*/, int /*count*/) override {}
  void start_sum(double* /*values*/, int /*count*/) override {}
  void finish_sum() override {}
  std::unique_ptr<Exchange> connect(const Routes& /*routes*/, std::size_t /*element_bytes*/,
                                    const void* /*outgoing*/, void* /*incoming*/) override {
    return std::make_unique<NoExchange>();
  }
  bool any(bool flag) override { return flag; }

 private:
  struct NoExchange final : Exchange {
    NoExchange() : Exchange({}) {}
    void start() override {}
    void finish() override {}
  };
};

}  // namespace strake::detail
