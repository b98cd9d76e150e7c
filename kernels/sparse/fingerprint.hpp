// Fingerprints of matrices and vectors: sums of the hashes of each entry's position and value. A
// sum depends neither on the order nor on the partition. Checkpoints store them, so docs/cluster.md
// defines them exactly.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/random.hpp"
#include "kernels/sparse/views.hpp"

namespace strake::detail {

/// A hash has 60 bits, and is summed in three pieces of 20 bits. Up to 2³³ such pieces add up
/// exactly in double precision.
struct Fingerprint {
  static constexpr int kSums = 3;
  static constexpr unsigned kPieceBits = 20;

  /// The hash of one entry. It leaves out the `ignored` low bits of each part, taken as a double.
  template <class T>
  static STRAKE_HD Sums<kSums> of(Count row, Count column, T value, unsigned ignored = 0) {
    std::uint64_t hash = splitmix64(splitmix64(row) + column);
    for (const double part : {double{real_part(value)}, double{imaginary_part(value)}}) {
      std::uint64_t bits = 0;
      memcpy(&bits, &part, sizeof(part));
      hash = splitmix64(hash + (ignored > 0 && part == 0 ? 0 : bits >> ignored));
    }
    Sums<kSums> pieces{};
    for (unsigned p = 0; p < kSums; ++p)
      pieces[p] = static_cast<double>((hash >> (kPieceBits * p)) % (1U << kPieceBits));
    return pieces;
  }

  static STRAKE_HD void add(Sums<kSums>& sums, const Sums<kSums>& pieces) {
    for (int p = 0; p < kSums; ++p) sums[p] += pieces[p];
  }

  static std::uint64_t total(const Sums<kSums>& sums) {
    std::uint64_t sum = 0;
    for (unsigned p = 0; p < kSums; ++p)
      sum += static_cast<std::uint64_t>(sums[p]) << (kPieceBits * p);
    return sum;
  }
};

/// A rank's local or halo block, with its place in the whole matrix.
template <class T>
struct PlacedBlock {
  CsrView<T> block;
  Count first_row;
  Count first_column;
  const Count* column_ids;  ///< Global columns of a halo block; null for the local one.

  /// Calls visit(row, column, value) for each nonzero of a stored row, with global indices.
  template <class Visit>
  STRAKE_HD void each_nonzero(Count stored, Visit visit) const {
    for (Index entry = block.offsets[stored]; entry < block.offsets[stored + 1]; ++entry) {
      const Index column = block.columns[entry];
      if (block.values[entry] == T{}) continue;
      visit(first_row + block.row_id(stored),
            column_ids != nullptr ? column_ids[column] : first_column + column,
            block.values[entry]);
    }
  }
};

template <class T>
struct HashEntries {
  static constexpr int kSums = Fingerprint::kSums;
  PlacedBlock<T> entries;

  STRAKE_HD void operator()(Count stored, Sums<kSums>& sums) const {
    entries.each_nonzero(stored, [&](Count i, Count j, T value) {
      Fingerprint::add(sums, Fingerprint::of(i, j, value));
    });
  }
};

/// Tests exact symmetry without moving an entry between ranks. Each nonzero adds its hash and
/// subtracts the hash that it would have at the transposed position. Over the whole matrix, the
/// first three totals vanish if A = Aᵀ, and the last three if A = Aᴴ.
template <class T>
struct HashAsymmetry {
  static constexpr int kSums = 2 * Fingerprint::kSums;
  PlacedBlock<T> entries;

  STRAKE_HD void operator()(Count stored, Sums<kSums>& sums) const {
    entries.each_nonzero(stored, [&](Count i, Count j, T value) {
      // Adding zero turns −0 into 0.
      const auto here = Fingerprint::of(i, j, value + T{});
      const auto transposed = Fingerprint::of(j, i, value + T{});
      const auto adjoint = Fingerprint::of(j, i, conjugate(value) + T{});
      for (int p = 0; p < Fingerprint::kSums; ++p) {
        sums[p] += here[p] - transposed[p];
        sums[Fingerprint::kSums + p] += here[p] - adjoint[p];
      }
    });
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
    Fingerprint::add(sums, Fingerprint::of(first_row + i, column, values[i], ignored_bits));
  }
};

}  // namespace strake::detail
