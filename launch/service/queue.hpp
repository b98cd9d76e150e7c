// Where the threads that speak HTTP meet the one that speaks MPI.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <memory>
#include <mutex>

#include "order.hpp"

namespace strake::cli {

struct Ticket {
  Order order;
  std::promise<Reply> reply{};
  std::atomic<bool> is_cancelled = false;
};

class Queue {
 public:
  static constexpr std::size_t kLongest = 128;

  /// Throws what push would.
  void require_capacity() {
    const std::scoped_lock lock(mutex_);
    check_room();
  }

  /// A stop goes first, however long the queue is.
  void push(std::shared_ptr<Ticket> ticket) {
    const std::scoped_lock lock(mutex_);
    const bool is_stop = ticket->order.action == Action::stop;
    if (!is_stop || is_closed_) check_room();
    waiting_.insert(is_stop ? waiting_.begin() : waiting_.end(), std::move(ticket));
    arrival_.notify_one();
  }

  /// False if its work has begun.
  bool withdraw(const std::shared_ptr<Ticket>& ticket) {
    const std::scoped_lock lock(mutex_);
    return std::erase(waiting_, ticket) > 0;
  }

  /// Null if none comes in time. The service counts as busy until `publish`.
  std::shared_ptr<Ticket> pop(std::chrono::duration<double> patience) {
    std::unique_lock lock(mutex_);
    if (!arrival_.wait_for(lock, patience, [&] { return !waiting_.empty(); })) return nullptr;
    std::shared_ptr<Ticket> ticket = std::move(waiting_.front());
    waiting_.pop_front();
    is_busy_ = true;
    return ticket;
  }

  /// Turns away all that wait, and all that come later.
  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    for (const auto& ticket : std::exchange(waiting_, {}))
      ticket->reply.set_value(reply_for(ending()));
  }

  void publish(Json status) {
    const std::scoped_lock lock(mutex_);
    status_ = std::move(status);
    is_busy_ = false;
  }
  Json status() {
    const std::scoped_lock lock(mutex_);
    Json now = status_;
    now.update({{"busy", is_busy_}, {"queue", waiting_.size()}});
    return now;
  }

 private:
  static Refusal ending() { return {503, ErrorCode::unavailable, "the server is stopping"}; }
  void check_room() const {
    if (is_closed_) throw ending();
    if (waiting_.size() >= kLongest)
      throw Refusal(429, ErrorCode::unavailable, "the queue is full, with 128 requests; try later");
  }

  std::mutex mutex_;
  std::condition_variable arrival_;
  std::deque<std::shared_ptr<Ticket>> waiting_;
  bool is_closed_ = false;
  bool is_busy_ = false;
  Json status_;
};

}  // namespace strake::cli
