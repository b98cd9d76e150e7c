// Sums of hashes of places and values, which do not depend on the order or on the partition.
// docs/cluster.md defines them, as checkpoints store them.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/random.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// A hash has 60 bits, in three pieces that add up exactly in double precision.
struct Fingerprint {
  static constexpr int kSums = 3;
  static constexpr unsigned kPieceBits = 20;

  /// `ignored` low bits of each part, as a double, are left out.
  template <class T>
  static STRAKE_HD void add(Sums<kSums>& sums, Count row, Count column, T value,
                            unsigned ignored = 0) {
    std::uint64_t hash = splitmix64(splitmix64(row) + column);
    for (const double part : {double{real_part(value)}, double{imaginary_part(value)}}) {
      std::uint64_t bits = 0;
      memcpy(&bits, &part, sizeof(part));
      hash = splitmix64(hash + (ignored > 0 && part == 0 ? 0 : bits >> ignored));
    }
    for (unsigned p = 0; p < kSums; ++p)
      sums[p] += static_cast<double>((hash >> (kPieceBits * p)) % (1U << kPieceBits));
  }

  static std::uint64_t total(const Sums<kSums>& sums) {
    std::uint64_t sum = 0;
    for (unsigned p = 0; p < kSums; ++p)
      sum += static_cast<std::uint64_t>(sums[p]) << (kPieceBits * p);
    return sum;
  }
};

template <class T>
struct HashEntries {
  static constexpr int kSums = Fingerprint::kSums;
  CsrView<T> block;
  Count first_row;
  Count first_column;
  const Count* column_ids;  ///< Global columns of a halo block; null for the local one.

  STRAKE_HD void operator()(Count stored, Sums<kSums>& sums) const {
    for (Index entry = block.offsets[stored]; entry < block.offsets[stored + 1]; ++entry) {
      const Index column = block.columns[entry];
      if (block.values[entry] == T{}) continue;
      Fingerprint::add(sums, first_row + block.row_id(stored),
                       column_ids != nullptr ? column_ids[column] : first_column + column,
                       block.values[entry]);
    }
  }
};

template <class T>
struct HashColumn {
  static constexpr int kSums = Fingerprint::kSums;
  const T* values;
  Count first_row;
  Count column;
  unsigned ignored_bits;

  STRAKE_HD void operator()(Count i, Sums<kSums>& sums) const {
    Fingerprint::add(sums, first_row + i, column, values[i], ignored_bits);
  }
};

}  // namespace strake::detail
