#include "kernels/device.hpp"

#include <algorithm>

#include "kernels/fail.hpp"
#include "kernels/in_flight.hpp"

namespace strake::detail {

void* Device::allocate(std::size_t bytes, Placement placement) {
  if (recording_) fail(ErrorCode::internal, "recorded work tried to allocate");
  const std::size_t charged = placement == Placement::pinned ? 0 : bytes;
  const std::size_t live = counters_.live_bytes;
  if (charged > budget_ - std::min(live, budget_)) {
    fail(ErrorCode::out_of_memory,
         "out of memory: {} more bytes, with {} in use, would pass the memory limit of {}", bytes,
         live, budget_);
  }
  void* memory = acquire(bytes, placement);
  if (memory == nullptr) {
    fail(ErrorCode::out_of_memory, "out of memory: no room for {} more bytes on {}, with {} in use",
         bytes, description(), live);
  }
  ++counters_.allocations;
  counters_.live_bytes += charged;
  counters_.peak_bytes = std::max(counters_.peak_bytes, counters_.live_bytes);
  if (poison_ && placement == Placement::pooled) fill_bytes(memory, 0xff, bytes);
  return memory;
}

void Device::note_foreign_bytes(std::ptrdiff_t bytes) noexcept {
  counters_.live_bytes += static_cast<std::size_t>(bytes);
  counters_.peak_bytes = std::max(counters_.peak_bytes, counters_.live_bytes);
}

std::size_t Device::available_bytes() const {
  return std::min(budget_ - std::min(counters_.live_bytes, budget_), free_bytes());
}

void Device::release(void* memory, std::size_t bytes, Placement placement) noexcept {
  if (placement != Placement::pinned) counters_.live_bytes -= bytes;
  if (!is_in_flight(memory, bytes)) deallocate(memory, bytes, placement);
}

void Device::transfer(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  // A copy of pageable memory blocks without calling the watchdog, so wait for earlier work first.
  if (watchdog_) wait();
  copy(to, from, bytes, Stream::main);
  wait();
}

void Device::wait(Stream stream) {
  if (recording_) fail(ErrorCode::internal, "recorded work tried to wait for the device");
  ++counters_.waits;
  drain(stream);
}

Recording Device::record(const std::function<void()>& enqueue) {
  ++counters_.recordings;
  recording_ = true;
  try {
    Recording recording = capture(enqueue);
    recording_ = false;
    return recording;
  } catch (...) {
    recording_ = false;
    throw;
  }
}

}  // namespace strake::detail
