#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// A run of elements that goes to, or comes from, one other rank.
struct Message {
  int rank;
  Index first;
  Index count;

  bool operator==(const Message&) const = default;
};

/// Of the buffer that the messages fill, one after the other.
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
  Exchange() = default;
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  virtual ~Exchange() = default;

  /// Sends what the work enqueued so far puts in the outgoing buffer. Later work overlaps it.
  virtual void start() = 0;
  /// Later work sees the incoming buffer filled.
  virtual void finish() = 0;
};

/// What an iteration needs from other ranks, in the order of the device's main stream.
class Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  [[nodiscard]] virtual int size() const = 0;
  /// Whether sums and exchanges can be part of a recording.
  [[nodiscard]] virtual bool is_recordable() const = 0;

  /// Sums device values over the ranks, in place; every rank gets the same bits.
  virtual void sum(double* values, int count) = 0;
  static constexpr int kMostSums = 1 << 15;
  /// The same in two halves. Work and exchanges between them overlap it; sums may not.
  virtual void start_sum(double* values, int count) = 0;
  virtual void finish_sum() = 0;

  /// Local: allocates what the exchange needs, and sends nothing.
  virtual std::unique_ptr<Exchange> connect(const Routes& routes, std::size_t element_bytes,
                                            const void* outgoing, void* incoming) = 0;

  /// On the host: whether `flag` is set on any rank. Throws if a rank has failed, so it must stand
  /// between the last allocation and the first sum or exchange.
  virtual bool any(bool flag) = 0;
  void check_errors() { any(false); }
};

/// The communicator of one rank, which has nobody to talk to.
class SoloCommunicator final : public Communicator {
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
    void start() override {}
    void finish() override {}
  };
};

}  // namespace strake::detail
