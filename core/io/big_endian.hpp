#pragma once

#include <endian.h>

#include <cstring>
#include <string>
#include <vector>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// Encodes the low `width` bytes of each number, most significant first.
inline std::string big_endian(const std::vector<Count>& numbers, std::size_t width) {
  std::string bytes(numbers.size() * width, '\0');
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::uint64_t bits = htobe64(static_cast<std::uint64_t>(numbers[i]) << (64 - 8 * width));
    std::memcpy(&bytes[i * width], &bits, width);
  }
  return bytes;
}

}  // namespace strake::detail
