#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/random.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// Tests exact symmetry without moving an entry between ranks. Each non-zero adds a hash of its
/// place and value and subtracts that of its mirror image, so over the whole matrix the first three
/// totals vanish if A = Aᵀ and the last three if A = Aᴴ. A hash has 60 bits, in three pieces that
/// add up exactly in double precision.
template <class T>
struct SymmetryFingerprint {
  static constexpr int kPieces = 3;
  static constexpr int kSums = 2 * kPieces;
  CsrView<T> block;
  Count first_row;
  Count first_column;
  const Count* column_ids;  ///< Global columns of a halo block; null for the local one.

  STRAKE_HD void operator()(Count stored, Sums<kSums>& sums) const {
    const Count i = first_row + block.row_id(stored);
    for (Index entry = block.offsets[stored]; entry < block.offsets[stored + 1]; ++entry) {
      const T value = block.values[entry];
      if (value == T{}) continue;
      const Index column = block.columns[entry];
      const Count j = column_ids != nullptr ? column_ids[column] : first_column + column;
      const std::uint64_t here = hash(i, j, value);
      const std::uint64_t transposed = hash(j, i, value);
      const std::uint64_t adjoint = hash(j, i, conjugate(value));
      for (int p = 0; p < kPieces; ++p) {
        sums[p] += piece(here, p) - piece(transposed, p);
        sums[kPieces + p] += piece(here, p) - piece(adjoint, p);
      }
    }
  }

  static STRAKE_HD std::uint64_t bits(double part) {
    std::uint64_t pattern = 0;
    if (part != 0) memcpy(&pattern, &part, sizeof(part));  // −0 equals 0.
    return pattern;
  }
  static STRAKE_HD std::uint64_t hash(Count row, Count column, T value) {
    const std::uint64_t place = splitmix64(splitmix64(row) + column);
    return splitmix64(splitmix64(place + bits(real_part(value))) + bits(imaginary_part(value)));
  }
  static STRAKE_HD double piece(std::uint64_t hashed, int p) {
    return static_cast<double>((hashed >> (20 * p)) & 0xfffffU);
  }
};

}  // namespace strake::detail
