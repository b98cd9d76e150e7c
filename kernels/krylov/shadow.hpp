#pragma once

#include "kernels/kernel.hpp"
#include "kernels/random.hpp"

namespace strake::detail {

/// One row of a few fixed random vectors, which are never stored. A sparse or smooth residual would
/// make a poor shadow: later ones are often orthogonal to it.
struct ShadowRow {
  static constexpr int kVectors = 4;
  std::uint64_t bits;

  STRAKE_HD explicit ShadowRow(Count global_row) : bits(splitmix64(~global_row)) {}

  STRAKE_HD double operator[](int vector) const {
    return (static_cast<std::int16_t>(bits >> (16U * vector)) + 0.5) * 0x1p-15;
  }
};

}  // namespace strake::detail
