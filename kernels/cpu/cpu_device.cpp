#include "kernels/cpu/cpu_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iterator>

#include "kernels/cpu/huge_pages.hpp"

namespace strake::detail {

std::string CpuDevice::description() const {
  return fmt::format("the CPU ({} thread{})", threads_, threads_ == 1 ? "" : "s");
}

void CpuDevice::copy(void* to, const void* from, std::size_t bytes, Stream /*stream*/) {
  if (bytes > 0) enqueue([=] { std::memcpy(to, from, bytes); });
}

void CpuDevice::fill_bytes(void* memory, int byte, std::size_t bytes) {
  if (bytes > 0) enqueue([=] { std::memset(memory, byte, bytes); });
}

void* CpuDevice::acquire(std::size_t bytes, Placement /*placement*/) {
  if (auto idle = pool_.extract(bytes)) {
    pooled_bytes_ -= bytes;
    return idle.mapped();
  }
  const std::size_t needed = counters().live_bytes + bytes;
  if (needed > capacity_) return nullptr;
  // Trim the pool, so that live and idle blocks together never exceed the peak of live memory.
  shrink_pool_to(counters().peak_bytes - std::min(needed, counters().peak_bytes));

  constexpr std::size_t kCacheLine = 64;
  void* memory = nullptr;
  if (posix_memalign(&memory, kCacheLine, bytes) != 0) return nullptr;
  prefer_huge_pages(memory, bytes);
  return memory;
}

void CpuDevice::deallocate(void* memory, std::size_t bytes, Placement /*placement*/) noexcept {
  try {
    pool_.emplace(bytes, memory);
    pooled_bytes_ += bytes;
  } catch (const std::bad_alloc&) {
    std::free(memory);
  }
}

void CpuDevice::shrink_pool_to(std::size_t bytes) {
  while (pooled_bytes_ > bytes) {
    const auto largest = std::prev(pool_.end());
    pooled_bytes_ -= largest->first;
    std::free(largest->second);
    pool_.erase(largest);
  }
}

Recording CpuDevice::capture(const std::function<void()>& enqueue) {
  std::vector<std::function<void()>> tape;
  tape_ = &tape;
  try {
    enqueue();
  } catch (...) {
    tape_ = nullptr;
    throw;
  }
  tape_ = nullptr;
  return [tape = std::move(tape)] {
    for (const auto& work : tape) work();
  };
}

}  // namespace strake::detail
