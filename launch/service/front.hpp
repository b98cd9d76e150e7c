#pragma once

#include <memory>
#include <optional>
#include <thread>

#include "queue.hpp"
#include "socket_file.hpp"

namespace httplib {
class Server;
}

namespace strake::cli {

/// Speaks HTTP on a Unix socket, from threads of its own, and queues what it is asked.
class Front {
 public:
  Front(const std::string& path, Queue& queue);
  Front(const Front&) = delete;
  Front& operator=(const Front&) = delete;
  /// Every ticket that was popped must have its reply by then.
  ~Front();

  /// Removes the socket, and turns away the requests that wait.
  void close();

 private:
  Queue& queue_;
  std::unique_ptr<httplib::Server> listener_;
  std::optional<SocketFile> file_;
  std::thread thread_;
};

}  // namespace strake::cli
