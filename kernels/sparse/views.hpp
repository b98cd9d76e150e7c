// Views of the storage formats, for kernels. They point into device memory that they do not own.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/half.hpp"
#include "kernels/kernel.hpp"

namespace strake::detail {

/// Where each line, a row or a column, starts among the entries, relative to the first offset.
template <class I = Index>
struct Offsets {
  const I* at;
  Index lines;
  Index entries;

  [[nodiscard]] STRAKE_HD Index begin(Count line) const {
    return static_cast<Index>(at[line] - at[0]);
  }
  [[nodiscard]] STRAKE_HD Index length(Count line) const {
    return static_cast<Index>(at[line + 1] - at[line]);
  }
  [[nodiscard]] STRAKE_HD Index line_of(Index entry) const {
    return first_at_least(at, 0, lines, Count{at[0]} + entry + 1) - 1;
  }
};

/// Offsets start at 0, and columns ascend within a row.
template <class Column>
struct PatternOf {
  Index rows;
  const Index* offsets;
  const Column* columns;

  /// Rows past the end are empty.
  [[nodiscard]] STRAKE_HD Index row_start(Index row) const { return offsets[std::min(row, rows)]; }
  /// The entry at a position, or −1.
  [[nodiscard]] STRAKE_HD Index find(Count row, Count column) const {
    const Index end = offsets[row + 1];
    const Index entry = first_at_least(columns, offsets[row], end, column);
    return entry < end && columns[entry] == column ? entry : -1;
  }
};
using CsrPattern = PatternOf<Index>;

struct Located {
  Index column;  ///< Negative for padding.
  Index slot;    ///< The index of the value.
};

template <class T, class Column = Index>
struct CsrView {
  static constexpr bool kHasPadding = false;
  Index rows;
  Index entries;
  const Index* offsets;
  const Column* columns;
  const T* values;
  const Index* row_ids;  ///< The row that each stored row stands for; null if none is left out.

  [[nodiscard]] STRAKE_HD Offsets<> lines() const { return {offsets, rows, entries}; }
  [[nodiscard]] STRAKE_HD PatternOf<Column> pattern() const { return {rows, offsets, columns}; }
  [[nodiscard]] STRAKE_HD Index row_id(Count stored) const {
    return row_ids != nullptr ? row_ids[stored] : static_cast<Index>(stored);
  }
  [[nodiscard]] STRAKE_HD Located locate(Index /*row*/, Index entry) const {
    return {read_only(columns + entry), entry};
  }
};

/// A run of entries of a long row.
struct Chunk {
  Index row;
  Index begin;
  Index end;
};

/// Consecutive rows for one warp: either one long row, or short ones with few entries in all.
struct alignas(16) RowTile {
  static constexpr Index kMostEntries = 256;
  Index first_row;
  Index rows;
  Index first_entry;
  Index entries;
};

/// The load balancing of a CSR product. Long rows are cut into chunks, which are summed first and
/// in parallel, so no thread's work depends on the longest row.
struct Schedule {
  int lanes_per_row;  ///< A power of two, up to a warp.
  Index long_row;     ///< A row with more entries than this is in chunks.
  Index chunk_count;
  const Index* chunk_offsets;  ///< Each row's chunks; read for long rows only.
  const Chunk* chunks;
  void* chunk_sums;      ///< Has kMostSumBytes for each chunk.
  Index tile_count = 0;  ///< If there are tiles, they cover all rows.
  const RowTile* tiles = nullptr;
};

/// `Rows` is a CsrView, or a SlotRows.
template <class Rows>
struct BalancedRows : Schedule {
  Rows csr;
};
template <class T>
using BalancedView = BalancedRows<CsrView<T>>;

/// The unknowns at a node in three-dimensional elasticity. Kernels unroll their loops for blocks of
/// this size.
constexpr int kElasticityBlockSize = 3;

struct BlockShape {
  Index rows = 1;
  Index columns = 1;
  bool by_column = false;

  [[nodiscard]] STRAKE_HD Index size() const { return rows * columns; }
  [[nodiscard]] STRAKE_HD Index place(Index row, Index column) const {
    return by_column ? column * rows + row : row * columns + column;
  }
  [[nodiscard]] STRAKE_HD Index row_at(Index at) const {
    return by_column ? at % rows : at / columns;
  }
  [[nodiscard]] STRAKE_HD Index column_at(Index at) const {
    return by_column ? at / rows : at % columns;
  }
};

/// Block CSR, with blocks of at most a warp's rows. The matrix's first row and column lie `phase`
/// places into a block.
template <class T>
struct BlockView {
  CsrPattern blocks;
  const T* values;
  BlockShape shape;
  Index phase;
  Index rows;
  Index columns;
  int lanes_per_row;  ///< Times the block's rows, at most a warp.
};

/// How a slice encodes its column indices.
enum class SliceKind : std::int16_t {
  diagonal,  ///< column = row + step.base; nothing is stored for each entry
  narrow,    ///< column = step.base + 16 bits
  wide,      ///< column = 32 bits
};

/// 32 consecutive rows, one for each lane of a warp.
struct alignas(16) Slice {
  Index first_value;
  Index first_step;
  Index first_word;  ///< Where its indices start, in 32-bit words.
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
  /// A GPU prefetches the arrays of the slices this far ahead, unless it is 0.
  Index prefetch_distance = 0;
  /// Only for Half: a further term on each row's diagonal. The matrix is then square.
  const T* remainders = nullptr;
};

/// A stored value as a lane holds it, and then as it multiplies by it. Half::kScale stays in a
/// row's sum until with_remainder(). A Half gets a whole register, or packing two would wait for
/// both.
template <Reuse Expected = Reuse::likely, class T>
STRAKE_HD auto load_value(const T* value) {
  if constexpr (std::is_same_v<T, Half>) {
    return std::uint32_t{read_only<Expected>(&value->bits)};
  } else {
    return read_only<Expected>(value);
  }
}
template <class Held>
STRAKE_HD auto factor_of(Held held) {
  if constexpr (std::is_same_v<Held, std::uint32_t>) {
    return Half::scaled_value(held);
  } else {
    return held;
  }
}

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
