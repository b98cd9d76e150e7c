#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

namespace strake::cli {

/// As cpp-httplib must be given it: a leading @ would name a socket that has no permissions.
std::string socket_address(const std::string& path);

/// A Unix socket's place in the file system, with the mode 0600.
class SocketFile {
 public:
  /// Replaces a stale socket, and refuses a live one or any other file. bind(address) makes it.
  SocketFile(std::string path, const std::function<bool(const std::string&)>& bind);
  SocketFile(const SocketFile&) = delete;
  SocketFile& operator=(const SocketFile&) = delete;
  ~SocketFile();

 private:
  std::string path_;
  ino_t inode_ = 0;
};

}  // namespace strake::cli
