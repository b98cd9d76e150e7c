#pragma once

#include <httplib.h>

#include <chrono>
#include <future>
#include <list>
#include <system_error>

#include "listener.hpp"

namespace strake::cli {

/// A thread for each connection, which ends with it. A pool's threads take turns, and each gathers
/// freed memory in a cache of its own, so the server would grow with its age.
class ConnectionThreads final : public httplib::TaskQueue {
 public:
  /// void or bool, by the library's version.
  using Accepted = decltype(std::declval<TaskQueue&>().enqueue({}));

  /// Past the limit, a new client takes the place of a silent one.
  Accepted enqueue(std::function<void()> serve) override {
    while (count_running() >= Listener::kMostConnections) {
      Listener::make_room();
      threads_.front().wait_for(kPause);
    }
    try {
      threads_.push_back(std::async(std::launch::async, serve));
    } catch (const std::system_error&) {  // The job's limit on threads must not end the server.
      serve();
    }
    return static_cast<Accepted>(true);
  }

  void shutdown() override { threads_.clear(); }

 private:
  static constexpr std::chrono::milliseconds kPause{1};

  std::size_t count_running() {
    threads_.remove_if([](const std::future<void>& thread) {
      return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    return threads_.size();
  }

  std::list<std::future<void>> threads_;  ///< Each joins its thread as it is destroyed.
};

}  // namespace strake::cli
