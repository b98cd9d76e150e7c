// Builds the packed format, a sliced ELLPACK without padding and with compressed column indices.
// docs/design.md draws it.
#pragma once

#include "core/formats/csr.hpp"

namespace strake::detail {

/// The longest row that can be packed. One lane sums a whole row, so a longer one would hold up its
/// slice.
constexpr Index kLongestPackedRow = 512;

/// The sizes of the slices that a pattern would pack into, which tell whether packing pays.
struct SliceLayout {
  Buffer<Slice> slices;
  Buffer<Index> step_offsets;
  Buffer<Index> word_offsets;
  Index steps;
  Index words;
};

template <class T>
SliceLayout lay_out_slices(Device& device, const CsrView<T>& csr);

/// A packed copy of a CSR block; see PackedView.
template <class T>
class PackedSlices {
 public:
  PackedSlices(Device& device, const CsrView<T>& csr, SliceLayout layout);

  /// Takes new values from a block with the same pattern.
  void set_values(Device& device, const CsrView<T>& csr);

  [[nodiscard]] PackedView<T> view() const {
    return {rows_,          static_cast<Index>(slices_.size()),
            slices_.data(), steps_.data(),
            words_.data(),  values_.data()};
  }

 private:
  Index rows_;
  Buffer<Slice> slices_;
  Buffer<Step> steps_;
  Buffer<Index> words_;
  Buffer<T> values_;
};

}  // namespace strake::detail
