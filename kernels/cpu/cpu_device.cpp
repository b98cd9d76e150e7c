#include "kernels/cpu/cpu_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <iterator>

#include "kernels/cpu/host_blocks.hpp"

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
  // Live and idle blocks together never exceed the peak of live memory.
  const std::size_t room = counters().peak_bytes - std::min(needed, counters().peak_bytes);
  HostBlock donor;
  if (pooled_bytes_ > room && is_mapped(bytes) && is_mapped(pool_.rbegin()->first)) {
    // Some idle block must go, so the closest one gives its pages.
    const auto larger = pool_.lower_bound(bytes);
    const auto idle = pool_.extract(larger != pool_.end() ? larger : std::prev(larger));
    donor = {idle.mapped(), idle.key()};
    pooled_bytes_ -= donor.bytes;
  }
  if (donor.bytes > bytes) {
    const HostBlock tail = split_block(donor, bytes);
    if (tail.bytes > 0) deallocate(tail.memory, tail.bytes, Placement{});
  }
  shrink_pool_to(room);
  if (donor.bytes == 0) return allocate_block(bytes);
  return donor.bytes > bytes ? donor.memory : resize_block(donor, bytes);
}

void CpuDevice::deallocate(void* memory, std::size_t bytes, Placement /*placement*/) noexcept {
  try {
    pool_.emplace(bytes, memory);
    pooled_bytes_ += bytes;
  } catch (const std::bad_alloc&) {
    free_block({memory, bytes});
  }
}

void CpuDevice::shrink_pool_to(std::size_t bytes) {
  while (pooled_bytes_ > bytes) {
    const auto largest = std::prev(pool_.end());
    pooled_bytes_ -= largest->first;
    free_block({largest->second, largest->first});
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
