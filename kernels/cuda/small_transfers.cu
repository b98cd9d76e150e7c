#include <cstdint>

#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/small_transfers.hpp"

namespace strake::detail::cuda {
namespace {

using Word = std::uint32_t;

bool has_few_words(const void* memory, std::size_t bytes) {
  constexpr std::size_t kMostBytes = 1 << 20;
  return bytes <= kMostBytes && bytes % sizeof(Word) == 0 &&
         reinterpret_cast<std::uintptr_t>(memory) % sizeof(Word) == 0;
}

/// With a null source it writes `filler`.
__global__ void __launch_bounds__(kBlock)
    word_kernel(Word* to, const Word* from, Word filler, Count words) {
  await_predecessor();
  if (const Count i = thread_id(); i < words) to[i] = from != nullptr ? from[i] : filler;
}

void write_words(Device& device, void* to, const void* from, Word filler, std::size_t bytes) {
  const auto words = static_cast<Count>(bytes / sizeof(Word));
  launch_with_scratch(device, word_kernel, blocks_for(words), 0, static_cast<Word*>(to),
                      static_cast<const Word*>(from), filler, words);
}

}  // namespace

bool copy_by_kernel(Device& device, void* to, const void* from, std::size_t bytes) {
  if (!has_few_words(to, bytes) || !has_few_words(from, bytes)) return false;
  write_words(device, to, from, 0, bytes);
  return true;
}

bool fill_by_kernel(Device& device, void* memory, int byte, std::size_t bytes) {
  if (!has_few_words(memory, bytes)) return false;
  write_words(device, memory, nullptr, 0x01010101U * static_cast<std::uint8_t>(byte), bytes);
  return true;
}

}  // namespace strake::detail::cuda
