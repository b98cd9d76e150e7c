// What the parts of HostCommunicator share: the tags, and the buffers of pending messages.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace strake::detail {

constexpr int kPayloadTag = 0;
constexpr int kHeartbeatTag = 1;
constexpr int kStopTag = 2;
// Each of these is the first of two; see HostCommunicator::tag_for.
constexpr int kSizeTags = 3;
constexpr int kReadyTags = 5;

using MessageBytes = std::vector<std::byte>;

/// Calls exchange(buffers), which posts requests and waits for them, and returns the buffers. If it
/// throws, the buffers are leaked on purpose: MPI cannot cancel the requests, and a late peer may
/// still complete them.
template <class Buffers, class Body>
Buffers with_request_buffers(Buffers buffers, Body exchange) {
  auto* const leaked_on_error = new Buffers(std::move(buffers));
  exchange(*leaked_on_error);
  return std::move(*std::unique_ptr<Buffers>(leaked_on_error));
}

/// Long messages are sent in pieces of this many bytes. 1 MiB keeps the staging copies small, and
/// is still long enough to amortise a message's latency.
constexpr std::size_t kPieceBytes = std::size_t{1} << 20U;

/// The piece that starts at byte `first`. It is empty if `first` is past the end.
template <class Byte>
std::span<Byte> piece_of(std::span<Byte> bytes, std::size_t first) {
  const std::span<Byte> rest = bytes.subspan(std::min(first, bytes.size()));
  return rest.first(std::min(kPieceBytes, rest.size()));
}

}  // namespace strake::detail
