#include "core/io/memory_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

[[noreturn]] void refuse(std::string_view doing, const FileName& file) {
  const bool lacks_memory = errno == ENOMEM || errno == ENOSPC;
  fail(lacks_memory ? ErrorCode::out_of_memory : ErrorCode::io, "cannot {} {}: {}", doing, file,
       std::strerror(errno));
}

std::shared_ptr<const void> closing(int descriptor) {
  return {nullptr, [descriptor](const void* /*none*/) { close(descriptor); }};
}

}  // namespace

ExpansionLimit::ExpansionLimit(const std::string& path)
    : path_(path),
      most_(0.5 * static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))) {
  // Matrices shrink by a factor of 50 at most. Only constant vectors do more, and those are small.
  constexpr double kMostRatio = 200;
  constexpr double kAlwaysAllowed = 0x1p30;
  std::error_code is_pipe;
  const auto size = static_cast<double>(std::filesystem::file_size(path, is_pipe));
  if (!is_pipe) most_ = std::min(most_, std::max(kAlwaysAllowed, kMostRatio * size));
}

void ExpansionLimit::require_room(double bytes) const {
  if (taken_ + bytes <= most_) return;
  fail(ErrorCode::invalid_input,
       "{} expands past the limit of {:.3g} GiB, which is 200 times its size but at least 1 GiB, "
       "and at most half the memory; unpack it yourself",
       path_, most_ / 0x1p30);
}

void ExpansionLimit::take(Count bytes) {
  require_room(static_cast<double>(bytes));
  taken_ += static_cast<double>(bytes);
}

Bytes map_file(const FileName& file) {
  const int descriptor = open(file.location.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) refuse("open", file);
  const auto opened = closing(descriptor);
  struct stat status {};
  if (fstat(descriptor, &status) != 0) refuse("open", file);
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return {};
  void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (memory == MAP_FAILED) refuse("map", file);
  return {{static_cast<const char*>(memory), size},
          {memory, [size](void* mapped) { munmap(mapped, size); }}};
}

MemoryFile::MemoryFile(std::string shown)
    : descriptor_(memfd_create("strake", MFD_CLOEXEC)),
      name_(std::move(shown), fmt::format("/proc/self/fd/{}", descriptor_), closing(descriptor_)) {
  if (descriptor_ < 0) refuse("expand", name_);
}

void MemoryFile::append(std::string_view bytes, ExpansionLimit& limit) {
  limit.take(std::ssize(bytes));
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0) refuse("expand", name_);
    bytes.remove_prefix(written);
  }
}

FileName seekable_file(LineReader& reader, ExpansionLimit& limit) {
  if (reader.file().seekable_size() >= 0) return reader.file().path();
  MemoryFile copy(reader.file().path().shown);
  for (auto bytes = reader.next_bytes(); !bytes.empty(); bytes = reader.next_bytes())
    copy.append(bytes, limit);
  return copy.name();
}

}  // namespace strake::detail
