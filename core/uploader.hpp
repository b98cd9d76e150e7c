// Fills arrays on the device with what the host's threads compute, without a copy on the host.
#pragma once

#include <array>
#include <functional>

#include "kernels/buffer.hpp"

namespace strake::detail {

/// On the CPU the threads write straight into the array. On a GPU they fill one of two pinned
/// staging buffers while the other is being copied.
class Uploader {
 public:
  Uploader(Device& device, int threads);
  /// Goes through staging buffers of this size on any device. It is a multiple of 16 bytes.
  Uploader(Device& device, int threads, Count staging_bytes);

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] int threads() const { return threads_; }

  /// fill(first, count, out, thread) must write the elements [first, first + count) to `out`. It is
  /// called on several threads at once, as by in_parallel. This waits for the device.
  template <class V, class Fill>
  void upload(Buffer<V>& array, const Fill& fill) {
    constexpr Count kSize = sizeof(V);
    static_assert(16 % kSize == 0);
    upload_bytes(reinterpret_cast<char*>(array.data()), array.size() * kSize,
                 [&](Count first, Count bytes, void* out, int thread) {
                   fill(first / kSize, bytes / kSize, static_cast<V*>(out), thread);
                 });
  }

 private:
  using FillBytes = std::function<void(Count, Count, void*, int)>;

  void upload_bytes(char* to, Count bytes, const FillBytes& fill);
  void fill_in_parallel(char* out, Count first, Count bytes, const FillBytes& fill) const;

  Device& device_;
  int threads_;
  Count staging_bytes_;  ///< 0 if the threads can write to the device's memory.
  std::array<Buffer<char>, 2> staging_;
};

}  // namespace strake::detail
