#include "memory_file.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <strake/error.hpp>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <utility>

namespace strake::cli {

MemoryFile::MemoryFile() : descriptor_(memfd_create("strake", MFD_CLOEXEC)) {
  if (descriptor_ < 0)
    throw Error(ErrorCode::io, fmt::format("cannot hold a body: {}", std::strerror(errno)));
}

MemoryFile::~MemoryFile() { close(descriptor_); }

bool MemoryFile::append(std::string_view bytes) {
  return std::cmp_equal(write(descriptor_, bytes.data(), bytes.size()), bytes.size());
}

std::string contents_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::array<char, 1 << 14> piece{}; file;)
    bytes.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
  if (file.eof()) return bytes;
  throw Error(ErrorCode::invalid_input,
              fmt::format("cannot read {}: {}", path, std::strerror(errno)));
}

std::string stamp_of(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) return "none";
  return fmt::format("{}-{}-{}.{}-{}.{}", file.st_ino, file.st_size, file.st_mtim.tv_sec,
                     file.st_mtim.tv_nsec, file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
}

}  // namespace strake::cli
