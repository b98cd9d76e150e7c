#pragma once

#include "core/formats/csr.hpp"

namespace strake::detail {

/// Whether a GPU joins short rows into tiles, which keep all its lanes gathering from x.
enum class Tiling { off, on };

/// Whether adjacent rows seldom have columns near each other. It samples the rows.
bool has_scattered_columns(Device& device, const CsrPattern& csr);

/// Tiles pay on a GPU, for a large matrix whose product waits for its gathers from x.
bool suits_tiles(Device& device, const CsrPattern& csr, Index entries);

/// A load-balanced assignment of rows to threads, in which long rows are split into chunks. The
/// offsets must start at 0.
class RowSchedule {
 public:
  /// If `lanes_per_row` is 0, a GPU chooses it from the row lengths.
  RowSchedule(Device& device, const Offsets<>& rows, int lanes_per_row = 0,
              Tiling tiling = Tiling::off);

  template <class Rows>
  [[nodiscard]] BalancedRows<Rows> over(const Rows& rows) const {
    return {schedule_, rows};
  }

 private:
  /// Returns false if it has found that no row is long.
  bool choose_lanes(Device& device, const Offsets<>& rows);
  void make_chunks(Device& device, const Offsets<>& rows);
  void make_tiles(Device& device, const Offsets<>& rows);

  Buffer<RowTile> tiles_;
  Buffer<Index> chunk_offsets_;
  Buffer<Chunk> chunks_;
  Buffer<std::byte> chunk_sums_;
  Schedule schedule_{};
};

/// A CSR block with its schedule, which depends on the pattern alone. The block must outlive it.
template <class T>
class BalancedCsr {
 public:
  BalancedCsr(Device& device, const CsrView<T>& csr, Tiling tiling = Tiling::off)
      : csr_(csr), schedule_(device, csr_.lines(), 0, tiling) {}

  void set_values(Device& /*device*/, const CsrView<T>& csr) { csr_ = csr; }

  [[nodiscard]] BalancedView<T> view() const { return schedule_.over(csr_); }

 private:
  CsrView<T> csr_;
  RowSchedule schedule_;
};

struct LongRows {
  Count rows;
  Count entries;
};

/// Counts the rows with more than `length` entries, and the entries in them.
LongRows rows_longer_than(Device& device, const Offsets<>& rows, Index length);

}  // namespace strake::detail
