// The server's open connections, each with a thread that ends with it. A pool's threads would take
// turns, and each would gather freed memory in a cache of its own.
#pragma once

#include <httplib.h>

#include <atomic>
#include <chrono>
#include <future>
#include <list>

#include "open_socket.hpp"

namespace strake::cli {

class Connection {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Connection(OpenSocket socket) : socket_(socket) {}

  /// The one whose request this thread handles.
  static Connection& current() { return *current_; }

  [[nodiscard]] bool has_hung_up() const;
  /// The client has just been heard from, and is waited for again.
  void note_activity() { silent_since_ = Clock::now(); }
  /// The client waits for the server, so its silence does not count.
  void begin_reply() { silent_since_ = kReplying; }
  /// For a request whose body may be unread. It must not be taken for the next request.
  void close_after(httplib::Response& response);
  void end_reply();

 private:
  friend class Connections;
  static constexpr Clock::time_point kReplying = Clock::time_point::max();
  static inline thread_local Connection* current_ = nullptr;

  OpenSocket socket_;
  std::atomic<Clock::time_point> silent_since_ = Clock::now();
  bool is_last_reply_ = false;
  std::future<void> thread_;  ///< It joins the thread as it is destroyed.
};

/// cpp-httplib calls it from the one thread that accepts connections.
class Connections final : public httplib::TaskQueue {
 public:
  /// void or bool, by the library's version.
  using Accepted = decltype(std::declval<TaskQueue&>().enqueue({}));

  Connections(std::string address, OpenSocket listening)
      : address_(std::move(address)), listening_(listening) {}

  /// Past the limit, a new client takes the place of a silent one.
  Accepted enqueue(std::function<void()> serve) override;
  /// Lets the replies that are under way finish.
  void shutdown() override;

 private:
  std::size_t count_running();
  void end_the_most_silent();

  std::string address_;
  OpenSocket listening_;
  std::list<Connection> open_;
};

}  // namespace strake::cli
