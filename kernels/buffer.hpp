#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "kernels/device.hpp"

namespace strake::detail {

/// Move-only, uninitialised memory on one device, which must outlive it.
template <class T>
class Buffer {
 public:
  Buffer() = default;

  Buffer(Device& device, Count size, Placement placement = Placement::pooled)
      : memory_(nullptr, Release{&device, bytes_for(size), placement}) {
    if (size > 0) memory_.reset(static_cast<T*>(device.allocate(bytes_for(size), placement)));
  }

  static Buffer from_host(Device& device, std::span<const T> values) {
    Buffer buffer(device, static_cast<Count>(values.size()));
    device.transfer(buffer.data(), values.data(), values.size_bytes());
    return buffer;
  }

  /// Copies from memory on the same device.
  static Buffer copy_of(Device& device, const T* values, Count size) {
    Buffer buffer(device, size);
    device.copy(buffer.data(), values, buffer.bytes(), Stream::main);
    return buffer;
  }

  [[nodiscard]] T* data() { return memory_.get(); }
  [[nodiscard]] const T* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t bytes() const { return memory_ ? memory_.get_deleter().bytes : 0; }
  [[nodiscard]] Count size() const { return static_cast<Count>(bytes() / sizeof(T)); }

  void zero() { fill_bytes(0); }
  void fill_bytes(int byte) {
    if (memory_) device().fill_bytes(data(), byte, bytes());
  }

  /// Waits for the device.
  [[nodiscard]] std::vector<T> to_host(Count first, Count count) const {
    std::vector<T> values(static_cast<std::size_t>(count));
    if (count > 0) device().download(values.data(), data() + first, bytes_for(count));
    return values;
  }
  [[nodiscard]] std::vector<T> to_host() const { return to_host(0, size()); }

 private:
  struct Release {
    Device* device;
    std::size_t bytes;
    Placement placement;
    void operator()(T* memory) const { device->release(memory, bytes, placement); }
  };

  /// Saturates, so that the allocation of an absurd size fails instead of overflowing.
  static std::size_t bytes_for(Count size) {
    constexpr std::size_t kMost = std::numeric_limits<std::size_t>::max() / 2;
    const auto count = static_cast<std::size_t>(size);
    return count > kMost / sizeof(T) ? kMost : count * sizeof(T);
  }

  [[nodiscard]] Device& device() const { return *memory_.get_deleter().device; }

  std::unique_ptr<T, Release> memory_{nullptr, Release{nullptr, 0, Placement::pooled}};
};

/// Counts memory that Strake's pool does not hold in the device's use, for as long as it lives.
class ForeignBytes {
 public:
  ForeignBytes(Device& device, std::size_t bytes)
      : device_(device), bytes_(static_cast<std::ptrdiff_t>(bytes)) {
    device_.note_foreign_bytes(bytes_);
  }
  ForeignBytes(const ForeignBytes&) = delete;
  ForeignBytes& operator=(const ForeignBytes&) = delete;
  ~ForeignBytes() { device_.note_foreign_bytes(-bytes_); }

 private:
  Device& device_;
  std::ptrdiff_t bytes_;
};

}  // namespace strake::detail
