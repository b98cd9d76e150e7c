// Counter-based random numbers: a value depends on its key alone, never on the partition.
#pragma once

#include <cstdint>

#include "kernels/scalar.hpp"

namespace strake::detail {

/// The first output of the splitmix64 generator seeded with `key`. The constants are those of
/// Vigna's public-domain splitmix64.c (2015).
STRAKE_HD std::uint64_t splitmix64(std::uint64_t key) {
  std::uint64_t z = key + 0x9e3779b97f4a7c15ULL;
  z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  z = (z ^ (z >> 27U)) * 0x94d049bb133111ebULL;
  return z ^ (z >> 31U);
}

/// A uniform number in [0, 1), from the top 53 bits, which a double holds exactly.
STRAKE_HD double uniform(std::uint64_t key) {
  return static_cast<double>(splitmix64(key) >> 11U) * 0x1p-53;
}

}  // namespace strake::detail
