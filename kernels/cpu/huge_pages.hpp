#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace strake::detail {

/// For memory that is not yet touched. A large array then takes far fewer faults and TLB misses.
inline void prefer_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (bytes >= 2 * kHugePage && std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace strake::detail
