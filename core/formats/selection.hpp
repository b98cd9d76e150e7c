#pragma once

#include "kernels/drivers.hpp"
#include "kernels/primitives.hpp"
#include "kernels/sparse/selection.hpp"

namespace strake::detail {

/// The entries for which test(row, entry) holds, as a bitmap with prefix counts. It gives each
/// selected entry its position among them, for stream compaction.
class Selection {
 public:
  template <class Test>
  Selection(Device& device, const Offsets<>& rows, const Test& test)
      : device_(device),
        rows_(rows),
        masks_(device, rows.entries / 32 + 1),
        before_(device, masks_.size() + 1) {
    // Each entry first gets a byte, so four 64-bit words make one 32-bit mask. The last four are
    // cleared because they extend past the entries.
    Buffer<std::uint64_t> marks(device, 4 * masks_.size());
    device.fill_bytes(marks.data() + marks.size() - 4, 0, 32);
    for_each_entry(device, rows,
                   MarkEntries<Test>{test, reinterpret_cast<std::uint8_t*>(marks.data())});
    for_each(device, masks_.size(), PackMarks{marks.data(), masks_.data(), before_.data()});
    size_ = counts_to_offsets(device, before_);
  }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] SelectionView view() const { return {masks_.data(), before_.data()}; }
  /// The row offsets of the matrix that keeps only the selected entries.
  [[nodiscard]] Buffer<Index> offsets() const {
    Buffer<Index> selected(device_, rows_.lines + 1);
    for_each(device_, selected.size(), SelectedOffsets{rows_.at, view(), selected.data()});
    return selected;
  }

 private:
  Device& device_;
  Offsets<> rows_;
  Buffer<std::uint32_t> masks_;
  Buffer<Index> before_;
  Index size_;
};

}  // namespace strake::detail
