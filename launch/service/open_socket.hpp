// cpp-httplib tells its callers nothing of its sockets, so the operating system is asked for them.
#pragma once

#include <sys/types.h>

#include <compare>
#include <set>
#include <string>

namespace strake::cli {

/// A Unix socket that the library owns. Once that has closed it, the calls here do nothing.
class OpenSocket {
 public:
  /// The socket of this process that has the local `address` and is not `known`. Those that a
  /// listening socket accepts have its address.
  static OpenSocket find(const std::string& address, const std::set<OpenSocket>& known);

  /// Lets clients that come together wait, where the library would turn away all but five.
  void deepen_backlog() const;
  /// Whether `poll` reports that event, a hang-up or an error.
  [[nodiscard]] bool has_event(short event) const;
  /// The library reads what has arrived, and then the end of the stream.
  void end_input() const;
  /// The library reads nothing more.
  void discard_input() const;

  auto operator<=>(const OpenSocket&) const = default;

 private:
  /// -1 if it has been closed, since its number may have passed to another file.
  [[nodiscard]] int descriptor() const;

  int descriptor_ = -1;
  ino_t inode_ = 0;
};

}  // namespace strake::cli
