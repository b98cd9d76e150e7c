#pragma once

#include "core/formats/csr.hpp"
#include "kernels/compensated.hpp"

namespace strake::detail {

/// A schedule for multiplying by a CSR block in place, balanced whatever its row lengths. It
/// depends on the pattern alone, and the block must outlive it.
template <class T>
class BalancedCsr {
 public:
  BalancedCsr(Device& device, const Csr<T>& csr);

  [[nodiscard]] const BalancedView<T>& view() const { return view_; }

 private:
  Buffer<Index> chunk_offsets_;
  Buffer<Chunk> chunks_;
  Buffer<Compensated<Wide<T>>> chunk_sums_;
  BalancedView<T> view_{};
};

struct LongRows {
  Count rows;
  Count entries;
};

/// The rows with more than `length` entries.
LongRows rows_longer_than(Device& device, const Buffer<Index>& offsets, Index length);

}  // namespace strake::detail
