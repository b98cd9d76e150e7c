#include "memory_file.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>
#include <strake/error.hpp>

#include <cerrno>
#include <cstring>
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

}  // namespace strake::cli
