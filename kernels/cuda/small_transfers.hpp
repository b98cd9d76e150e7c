// Small copies and fills as kernels. The driver's own wait until the previous kernel has ended
// before they are issued, which leaves the GPU idle for about 10 µs each time.
#pragma once

#include <cstddef>

#include "kernels/device.hpp"

namespace strake::detail::cuda {

/// Each returns false, and does nothing, if the range is large or is not made of whole words.
bool copy_by_kernel(Device& device, void* to, const void* from, std::size_t bytes);
bool fill_by_kernel(Device& device, void* memory, int byte, std::size_t bytes);

}  // namespace strake::detail::cuda
