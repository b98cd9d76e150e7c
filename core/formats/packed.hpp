// Builds the packed format, a sliced ELLPACK without padding and with compressed column indices.
// docs/design.md draws it.
#pragma once

#include <memory>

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

/// The slices, steps and indices of a packed matrix.
class PackedPattern {
 public:
  PackedPattern(Device& device, const CsrPattern& csr, Index entries, SliceLayout layout);

  [[nodiscard]] Count steps() const { return steps_.size(); }
  [[nodiscard]] Count words() const { return words_.size(); }
  template <class T>
  [[nodiscard]] PackedView<T> view(const T* values) const {
    return {
        rows_,  static_cast<Index>(slices_.size()), slices_.data(), steps_.data(), words_.data(),
        values, prefetch_distance(sizeof(T))};
  }

 private:
  [[nodiscard]] Index prefetch_distance(std::size_t value_bytes) const;

  Index rows_;
  Index entries_;
  Buffer<Slice> slices_;
  Buffer<Step> steps_;
  Buffer<Index> words_;
};

/// A packed copy of a CSR block; see PackedView.
template <class T>
class PackedSlices {
 public:
  PackedSlices(Device& device, const CsrView<T>& csr, std::shared_ptr<const PackedPattern> pattern);

  /// Takes new values from a block with the same pattern.
  void set_values(Device& device, const CsrView<T>& csr);

  [[nodiscard]] PackedView<T> view() const { return pattern_->view(values_.data()); }

 private:
  std::shared_ptr<const PackedPattern> pattern_;
  Buffer<T> values_;
};

/// A packed copy of diag(scales)·A·diag(scales) in half precision, which is as exact as single
/// precision on the vector 1 / scales. The scales must be at most the inverse roots of the rows' l1
/// norms.
class HalfSlices {
 public:
  HalfSlices(Device& device, const CsrView<double>& csr,
             std::shared_ptr<const PackedPattern> pattern);

  /// Waits for the device. Returns false if entries that matter are beyond the range of Half.
  [[nodiscard]] bool set_values(Device& device, const CsrView<double>& csr, const double* scales);

  [[nodiscard]] PackedView<Half> view() const {
    PackedView<Half> packed = pattern_->view(values_.data());
    packed.remainders = remainders_.data();
    return packed;
  }

 private:
  std::shared_ptr<const PackedPattern> pattern_;
  Buffer<Half> values_;
  Buffer<Half> remainders_;
};

}  // namespace strake::detail
