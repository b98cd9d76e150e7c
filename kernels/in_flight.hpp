// Memory that a message still reads or writes. MPI cannot take back a send or a collective, so a
// device never frees or reuses such memory, even if its owner has given up waiting.
#pragma once

#include <cstddef>

namespace strake::detail {

/// Marks the allocation that holds `address`. Marks add up, and a null address is ignored.
void mark_in_flight(const void* address);
/// Takes one mark away.
void unmark_in_flight(const void* address);

bool is_in_flight(const void* memory, std::size_t bytes) noexcept;

}  // namespace strake::detail
