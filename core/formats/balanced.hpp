#pragma once

#include "core/formats/csr.hpp"

namespace strake::detail {

/// Shares rows among threads, balanced whatever their lengths. The offsets start at 0.
class RowSchedule {
 public:
  /// `lanes_per_row` on the GPU is chosen from the lengths if it is 0.
  RowSchedule(Device& device, const Offsets<>& rows, int lanes_per_row = 0);

  template <class Rows>
  [[nodiscard]] BalancedRows<Rows> over(const Rows& rows) const {
    return {schedule_, rows};
  }

 private:
  Buffer<Index> chunk_offsets_;
  Buffer<Chunk> chunks_;
  Buffer<std::byte> chunk_sums_;
  Schedule schedule_{};
};

/// A CSR block with its schedule, which depends on the pattern alone. The block must outlive it.
template <class T>
class BalancedCsr {
 public:
  BalancedCsr(Device& device, const CsrView<T>& csr) : csr_(csr), schedule_(device, csr_.lines()) {}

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

/// The rows with more than `length` entries.
LongRows rows_longer_than(Device& device, const Offsets<>& rows, Index length);

}  // namespace strake::detail
