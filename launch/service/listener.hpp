#pragma once

#include <httplib.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <map>
#include <mutex>

namespace strake::cli {

constexpr int kStallSeconds = 30;
constexpr int kIdleSeconds = 600;

/// cpp-httplib's server, whose handlers can tell that their client has gone.
class Listener final : public httplib::Server {
 public:
  /// Lets clients that come together wait, where the library would turn away all but five.
  void deepen_backlog() { ::listen(svr_sock_, SOMAXCONN); }

#ifdef STRAKE_HTTPLIB_SEES_HANG_UPS
  static bool has_hung_up(const httplib::Request& request) {
    return request.is_connection_closed();
  }
  static void close_after(httplib::Response& response) {
    response.set_header("Connection", "close");
  }
  /// These versions hide their sockets, so none can be closed to make room, and none has to be.
  static constexpr std::size_t kMostConnections = std::numeric_limits<std::size_t>::max();
  static void make_room() {}
  static void note_activity() {}
  static void protect_reply() {}
  static void end_connections() {}
#else
  static bool has_hung_up(const httplib::Request& /*request*/) {
    pollfd watched{connection_.socket, 0, 0};
    return poll(&watched, 1, 0) > 0;
  }
  /// For a request whose body may not have been read to its end.
  static void close_after(httplib::Response& response) {
    response.set_header("Connection", "close");
    connection_.is_over = true;
  }

  static constexpr std::size_t kMostConnections = 512;
  /// Ends the connection that has been silent longest, once that has lasted a second.
  static void make_room() {
    const std::scoped_lock lock(mutex_);
    const auto oldest = std::ranges::min_element(
        silent_since_, [](const auto& a, const auto& b) { return a.second < b.second; });
    if (oldest == silent_since_.end() || Clock::now() - oldest->second < std::chrono::seconds(1))
      return;
    pollfd watched{oldest->first, POLLIN, 0};
    if (poll(&watched, 1, 0) == 0) shutdown(oldest->first, SHUT_RD);
  }
  /// Notes that this handler's client has just been heard from, and is waited for again.
  static void note_activity() {
    const std::scoped_lock lock(mutex_);
    silent_since_[connection_.socket] = Clock::now();
  }
  /// Spares this handler's connection from make_room and end_connections.
  static void protect_reply() {
    const std::scoped_lock lock(mutex_);
    silent_since_.erase(connection_.socket);
  }
  static void end_connections() {
    const std::scoped_lock lock(mutex_);
    for (const auto& [open, since] : silent_since_) shutdown(open, SHUT_RD);
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Connection {
    int socket;
    bool is_over;
  };

  /// Older versions tell a handler nothing of its socket, and poll an idle one.
  bool process_and_close_socket(socket_t client) override {
    connection_ = {client, false};
    pollfd watched{client, POLLIN, 0};
    while (!connection_.is_over) {
      note_activity();
      if (svr_sock_ == INVALID_SOCKET || poll(&watched, 1, 1000 * kIdleSeconds) == 0) break;
      note_activity();
      bool is_closed = false;
      const bool is_served = httplib::detail::process_client_socket(
          client, kStallSeconds, 0, kStallSeconds, 0, [&](httplib::Stream& stream) {
            return process_request(stream, false, is_closed, nullptr);
          });
      if (!is_served || is_closed) break;
    }
    protect_reply();
    return close(client) == 0;
  }

  static inline thread_local Connection connection_{};
  static inline std::mutex mutex_;
  /// By socket, for the connections that wait for their client.
  static inline std::map<int, Clock::time_point> silent_since_;
#endif
};

}  // namespace strake::cli
