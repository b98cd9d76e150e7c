#include "kernels/cpu/host_blocks.hpp"

#include <sys/mman.h>

#include <cstdlib>

namespace strake::detail {
namespace {

/// Linux aligns a mapping of whole huge pages to them, and moves it without splitting them.
constexpr std::size_t kHugePage = std::size_t{2} << 20U;

std::size_t mapped_length(std::size_t bytes) {
  return (bytes + kHugePage - 1) / kHugePage * kHugePage;
}

}  // namespace

bool is_mapped(std::size_t bytes) { return bytes >= 2 * kHugePage; }

void* allocate_block(std::size_t bytes) {
  constexpr std::size_t kCacheLine = 64;
  void* memory = nullptr;
  if (!is_mapped(bytes)) return posix_memalign(&memory, kCacheLine, bytes) == 0 ? memory : nullptr;
  memory = mmap(nullptr, mapped_length(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, mapped_length(bytes), MADV_HUGEPAGE);
  return memory;
}

void free_block(HostBlock block) {
  if (is_mapped(block.bytes)) {
    munmap(block.memory, mapped_length(block.bytes));
  } else {
    std::free(block.memory);
  }
}

void* resize_block(HostBlock block, std::size_t bytes) {
  void* memory =
      mremap(block.memory, mapped_length(block.bytes), mapped_length(bytes), MREMAP_MAYMOVE);
  if (memory != MAP_FAILED) return memory;
  free_block(block);
  return nullptr;
}

HostBlock split_block(HostBlock block, std::size_t bytes) {
  const HostBlock tail{static_cast<std::byte*>(block.memory) + mapped_length(bytes),
                       mapped_length(block.bytes) - mapped_length(bytes)};
  if (is_mapped(tail.bytes)) return tail;
  if (tail.bytes > 0) munmap(tail.memory, tail.bytes);
  return {};
}

}  // namespace strake::detail
