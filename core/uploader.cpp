#include "core/uploader.hpp"

#include "core/host_threads.hpp"

namespace strake::detail {
namespace {

/// A thread fills this much at a time. With its input, that fits the second-level cache.
constexpr Count kRunBytes = Count{1} << 18U;
/// Pinning takes time in proportion to the size, and 8 MiB still has two runs for 16 threads.
constexpr Count kStagingBytes = Count{1} << 23U;

}  // namespace

Uploader::Uploader(Device& device, int threads)
    : Uploader(device, threads, device.backend() == Backend::cpu ? 0 : kStagingBytes) {}

Uploader::Uploader(Device& device, int threads, Count staging_bytes)
    : device_(device), threads_(threads), staging_bytes_(staging_bytes) {}

void Uploader::fill_in_parallel(char* out, Count first, Count bytes, const FillBytes& fill) const {
  // Runs that go straight to a new array are as long as a huge page, or else several threads would
  // wait for the same page fault.
  const Count length = staging_bytes_ == 0 ? 8 * kRunBytes : kRunBytes;
  in_parallel(threads_, ceil_div(bytes, length), [&](Count run, int thread) {
    const Count begin = run * length;
    const Count end = std::min(begin + length, bytes);
    for (Count at = begin; at < end; at += kRunBytes)
      fill(first + at, std::min(kRunBytes, end - at), out + at, thread);
  });
}

void Uploader::upload_bytes(char* to, Count bytes, const FillBytes& fill) {
  if (staging_bytes_ == 0) return fill_in_parallel(to, 0, bytes, fill);
  if (bytes <= staging_bytes_) {  // One copy does not repay the pinning.
    const UntouchedArray<char> whole(bytes);
    fill_in_parallel(whole.data(), 0, bytes, fill);
    return device_.transfer(to, whole.data(), bytes);
  }
  for (Buffer<char>& buffer : staging_) {
    if (buffer.size() == 0) buffer = Buffer<char>(device_, staging_bytes_, Placement::pinned);
  }
  for (Count first = 0; first < bytes; first += staging_bytes_) {
    char* buffer = staging_[first / staging_bytes_ % 2].data();
    const Count length = std::min(staging_bytes_, bytes - first);
    fill_in_parallel(buffer, first, length, fill);
    device_.wait();  // The other buffer is then free for the next round.
    device_.copy(to + first, buffer, length, Stream::main);
  }
  device_.wait();
}

}  // namespace strake::detail
