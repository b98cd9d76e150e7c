#include "kernels/in_flight.hpp"

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <vector>

namespace strake::detail {
namespace {

std::mutex mutex;

/// The list is never destroyed, since a caller's static objects may free memory at exit.
std::vector<std::uintptr_t>& marks() {
  static auto* const addresses = new std::vector<std::uintptr_t>;
  return *addresses;
}

std::uintptr_t number_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

}  // namespace

void mark_in_flight(const void* address) {
  if (address == nullptr) return;
  const std::scoped_lock lock(mutex);
  marks().push_back(number_of(address));
}

void unmark_in_flight(const void* address) {
  const std::scoped_lock lock(mutex);
  const auto found = std::ranges::find(marks(), number_of(address));
  if (found != marks().end()) marks().erase(found);
}

bool is_in_flight(const void* memory, std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex);
  return std::ranges::any_of(marks(), [first = number_of(memory), bytes](std::uintptr_t mark) {
    return mark >= first && mark - first < bytes;
  });
}

}  // namespace strake::detail
