#pragma once

#include "kernels/kernel.hpp"
#include "kernels/random.hpp"

namespace strake::detail {

/// One row of the shadow vectors of IDR(s) and TFQMR. They are pseudo-random in (−1, 1), and are
/// recomputed from the row's number rather than stored. The first residual would be a poor shadow
/// vector if it is sparse or smooth, since later residuals are then often orthogonal to it.
struct ShadowRow {
  static constexpr int kVectors = 4;  ///< One 64-bit hash gives 16 bits to each.
  std::uint64_t bits;

  STRAKE_HD explicit ShadowRow(Count global_row) : bits(splitmix64(~global_row)) {}

  STRAKE_HD double operator[](int vector) const {
    return (static_cast<std::int16_t>(bits >> (16U * vector)) + 0.5) * 0x1p-15;
  }
};

}  // namespace strake::detail
