#include "open_socket.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>

namespace strake::cli {
namespace {

ino_t inode_of(int descriptor) {
  struct stat file {};
  return fstat(descriptor, &file) == 0 && S_ISSOCK(file.st_mode) ? file.st_ino : 0;
}

bool has_address(int descriptor, const std::string& address) {
  sockaddr_un local{};
  socklen_t size = sizeof(local);
  return getsockname(descriptor, reinterpret_cast<sockaddr*>(&local), &size) == 0 &&
         local.sun_family == AF_UNIX && address == local.sun_path;
}

}  // namespace

OpenSocket OpenSocket::find(const std::string& address, const std::set<OpenSocket>& known) {
  // A new socket takes the lowest free number, so the search is short.
  const long limit = sysconf(_SC_OPEN_MAX);
  for (int descriptor = 0; descriptor < limit; ++descriptor) {
    OpenSocket socket;
    socket.descriptor_ = descriptor;
    socket.inode_ = inode_of(descriptor);
    if (socket.inode_ != 0 && !known.contains(socket) && has_address(descriptor, address))
      return socket;
  }
  return {};
}

int OpenSocket::descriptor() const { return inode_of(descriptor_) == inode_ ? descriptor_ : -1; }

void OpenSocket::deepen_backlog() const { listen(descriptor(), SOMAXCONN); }

bool OpenSocket::has_event(short event) const {
  pollfd watched{descriptor(), event, 0};
  return poll(&watched, 1, 0) > 0;
}

void OpenSocket::end_input() const { shutdown(descriptor(), SHUT_RD); }

void OpenSocket::discard_input() const {
  end_input();
  std::array<char, 4096> unread{};
  while (recv(descriptor(), unread.data(), unread.size(), MSG_DONTWAIT) > 0) continue;
}

}  // namespace strake::cli
