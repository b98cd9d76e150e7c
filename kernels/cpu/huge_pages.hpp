#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace strake::detail {

/// Asks Linux for transparent huge pages, which spare a large array most page faults and TLB
/// misses. Call it before the memory is first touched.
inline void prefer_huge_pages(void* memory, std::size_t bytes) {
  // This is the size on x86-64. Twice as many bytes always contain one aligned huge page.
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (bytes >= 2 * kHugePage && std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace strake::detail
