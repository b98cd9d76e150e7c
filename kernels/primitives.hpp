// Scans and sorts for set-up code. They allocate and wait.
#pragma once

#include "kernels/buffer.hpp"

namespace strake::detail {

/// Turns n counts, followed by one spare place, into n + 1 offsets. Returns the total, which the
/// caller knows to fit an Index.
Index counts_to_offsets(Device& device, Buffer<Index>& counts);

/// The total that counts_to_offsets would give, however large.
Count sum_counts(Device& device, const Buffer<Index>& counts);

/// The distinct keys, ascending. `places` gets the place of each key among them.
Buffer<Count> sorted_distinct(Device& device, const Buffer<Count>& keys, Index* places);

/// Sorts keys from 0 up to `end`, and returns where each came from. Equal keys keep their order.
Buffer<Index> sort_keys(Device& device, Buffer<Index>& keys, Index end);

}  // namespace strake::detail
