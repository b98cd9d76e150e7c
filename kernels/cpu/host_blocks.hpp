// Blocks of host memory for the CPU back end. Large ones are mapped directly, so that their pages
// can pass to a block of another size. Linux clears each new page, which would otherwise take a
// quarter of a set-up's time.
#pragma once

#include <cstddef>

namespace strake::detail {

struct HostBlock {
  void* memory = nullptr;
  std::size_t bytes = 0;
};

/// The block is aligned to a cache line. Returns null if there is no memory.
void* allocate_block(std::size_t bytes);
void free_block(HostBlock block);

bool is_mapped(std::size_t bytes);
/// Gives a mapped block another mapped size, and keeps its pages. Returns null if there is no
/// memory, and then frees the block.
void* resize_block(HostBlock block, std::size_t bytes);
/// Shortens a mapped block to a mapped size. Returns its tail as another block, which may be empty.
HostBlock split_block(HostBlock block, std::size_t bytes);

}  // namespace strake::detail
