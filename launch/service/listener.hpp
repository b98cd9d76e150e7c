#pragma once

#include <httplib.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <mutex>
#include <set>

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
  /// Spares this handler's connection from end_connections.
  static void protect_reply() { note(connection_.socket, false); }
  static void end_connections() {
    const std::scoped_lock lock(mutex_);
    for (const int open : sockets_) shutdown(open, SHUT_RD);
  }

 private:
  struct Connection {
    int socket;
    bool is_over;
  };

  /// Older versions tell a handler nothing of its socket, and poll an idle one.
  bool process_and_close_socket(socket_t client) override {
    connection_ = {client, false};
    pollfd watched{client, POLLIN, 0};
    while (!connection_.is_over) {
      note(client, true);
      if (svr_sock_ == INVALID_SOCKET || poll(&watched, 1, 1000 * kIdleSeconds) == 0) break;
      bool is_closed = false;
      const bool is_served = httplib::detail::process_client_socket(
          client, kStallSeconds, 0, kStallSeconds, 0, [&](httplib::Stream& stream) {
            return process_request(stream, false, is_closed, nullptr);
          });
      if (!is_served || is_closed) break;
    }
    note(client, false);
    return close(client) == 0;
  }

  static void note(int client, bool is_reading) {
    const std::scoped_lock lock(mutex_);
    if (is_reading) {
      sockets_.insert(client);
    } else {
      sockets_.erase(client);
    }
  }

  static inline thread_local Connection connection_{};
  static inline std::mutex mutex_;
  static inline std::set<int> sockets_;
#endif
};

}  // namespace strake::cli
