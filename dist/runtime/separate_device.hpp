#pragma once

#include <memory>

#include "kernels/device.hpp"

namespace strake::detail {

/// Local. Another Device on the same GPU or cores, with its own streams and memory, which a long
/// call can own together with its Buffers. It may allocate what `device` has left. Work on the two
/// is in no order unless the caller waits.
std::unique_ptr<Device> separate_device(Device& device);

}  // namespace strake::detail
