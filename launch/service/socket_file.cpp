#include "socket_file.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <strake/error.hpp>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>

namespace strake::cli {
namespace {

[[noreturn]] void refuse(const std::string& path, std::string_view why,
                         ErrorCode code = ErrorCode::invalid_argument) {
  throw Error(code, fmt::format("cannot serve on {}: {}", path, why));
}

bool is_stale(const std::string& path) {
  sockaddr_un address{AF_UNIX, {}};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (probe < 0) return false;
  const bool is_refused =
      connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 &&
      errno == ECONNREFUSED;
  close(probe);
  return is_refused;
}

struct CloseFolder {
  void operator()(DIR* folder) const { closedir(folder); }
};

}  // namespace

std::string socket_address(const std::string& path) {
  std::string address = path.starts_with('@') ? "./" + path : path;
  if (address.empty() || address.size() >= sizeof(sockaddr_un::sun_path)) {
    throw Error(ErrorCode::invalid_argument,
                fmt::format("a socket's path has 1 to {} bytes, and this one has {}",
                            sizeof(sockaddr_un::sun_path) - 1, address.size()));
  }
  return address;
}

SocketFile::SocketFile(std::string path, const std::function<bool(const std::string&)>& bind)
    : path_(std::move(path)) {
  const std::string address = socket_address(path_);
  const std::filesystem::path parent = std::filesystem::path(path_).parent_path() / ".";
  const std::unique_ptr<DIR, CloseFolder> folder(opendir(parent.c_str()));
  if (!folder) refuse(path_, errno == ENOENT ? "its folder does not exist" : std::strerror(errno));
  // Two servers that start together must not both find it stale.
  for (int tries = 0; tries < 100 && flock(dirfd(folder.get()), LOCK_EX | LOCK_NB) != 0; ++tries)
    usleep(10'000);
  struct stat file {};
  if (lstat(path_.c_str(), &file) == 0) {
    if (!S_ISSOCK(file.st_mode)) refuse(path_, "it exists, and is no socket");
    if (!is_stale(path_)) refuse(path_, "a server is already listening there");
    unlink(path_.c_str());
  }
  const mode_t usual = umask(0177);
  const bool is_bound = bind(address);
  const int error_number = errno;
  umask(usual);
  if (!is_bound || lstat(path_.c_str(), &file) != 0)
    refuse(path_, std::strerror(error_number), ErrorCode::io);
  inode_ = file.st_ino;
}

SocketFile::~SocketFile() {
  struct stat file {};
  if (lstat(path_.c_str(), &file) == 0 && file.st_ino == inode_) unlink(path_.c_str());
}

}  // namespace strake::cli
