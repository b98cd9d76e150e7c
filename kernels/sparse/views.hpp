// The storage formats as kernels see them: pointers into device memory that someone else owns.
#pragma once

#include <cstdint>

#include "kernels/kernel.hpp"

namespace strake::detail {

/// Columns ascend within a row.
template <class T>
struct CsrView {
  Index rows;
  const Index* offsets;
  const Index* columns;
  const T* values;
  const Index* row_ids;  ///< The row that each stored row stands for; null if none is left out.

  [[nodiscard]] STRAKE_HD Index row_id(Count stored) const {
    return row_ids != nullptr ? row_ids[stored] : static_cast<Index>(stored);
  }
};

/// A run of entries of a long row.
struct Chunk {
  Index begin;
  Index end;
};

/// CSR whose long rows are cut into chunks. Those are summed first, in parallel, so no thread's
/// work depends on the longest row.
template <class T>
struct BalancedView {
  CsrView<T> csr;
  int lanes_per_row;  ///< A power of two, up to a warp.
  Index long_row;     ///< A row with more entries than this is in chunks.
  Index chunk_count;
  const Index* chunk_offsets;  ///< Each row's chunks; read for long rows only.
  const Chunk* chunks;
  void* chunk_sums;  ///< Room for the largest kernel's Sum, for each chunk.
};

/// How a slice spells its column indices.
enum class SliceKind : std::int16_t {
  diagonal,  ///< column = row + step.base; nothing is stored for each entry
  narrow,    ///< column = step.base + 16 bits
  wide,      ///< column = 32 bits
};

/// 32 consecutive rows, one for each lane of a warp.
struct alignas(16) Slice {
  Index first_value;
  Index first_step;
  Index first_word;  ///< Of its indices, in 32-bit words.
  std::int16_t steps;
  SliceKind kind;
};

/// One entry from each row in `lanes`. The entries lie side by side, with no padding.
struct alignas(8) Step {
  Index base;
  std::uint32_t lanes;
};

/// Sliced ELL without padding and with compressed indices. docs/design.md draws it.
template <class T>
struct PackedView {
  Index rows;
  Index slice_count;
  const Slice* slices;
  const Step* steps;
  const Index* words;
  const T* values;
};

/// Where a slice's indices start, counted in indices of its own kind.
template <SliceKind Kind>
STRAKE_HD std::uint32_t first_index(const Slice& slice) {
  return static_cast<std::uint32_t>(slice.first_word) * (Kind == SliceKind::narrow ? 2 : 1);
}

/// The column of an entry of `row`, whose index, if it has one, is at `place`.
template <SliceKind Kind>
STRAKE_HD Index packed_column([[maybe_unused]] const Index* words, [[maybe_unused]] Index base,
                              [[maybe_unused]] Index row, [[maybe_unused]] std::uint32_t place) {
  if constexpr (Kind == SliceKind::diagonal) {
    return row + base;
  } else if constexpr (Kind == SliceKind::narrow) {
    return base + read_only(reinterpret_cast<const std::uint16_t*>(words) + place);
  } else {
    return read_only<Reuse::none>(words + place);
  }
}

}  // namespace strake::detail
