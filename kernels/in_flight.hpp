// Tracks memory that a pending MPI request still reads or writes. MPI cannot cancel a send or a
// collective, so a device never frees or reuses such memory, even after its owner has timed out.
#pragma once

#include <cstddef>

namespace strake::detail {

/// Marks the allocation that holds `address`. Marks are counted, and a null address is ignored.
void mark_in_flight(const void* address);
/// Takes one mark away.
void unmark_in_flight(const void* address);

bool is_in_flight(const void* memory, std::size_t bytes) noexcept;

}  // namespace strake::detail
