#include "core/formats/packed.hpp"

#include <utility>

#include "kernels/drivers.hpp"
#include "kernels/primitives.hpp"
#include "kernels/sparse/packing.hpp"

namespace strake::detail {

template <class T>
SliceLayout lay_out_slices(Device& device, const CsrView<T>& csr) {
  const Count slices = ceil_div(csr.rows, kWarpSize);
  SliceLayout layout{.slices = {device, slices},
                     .step_offsets = {device, slices + 1},
                     .word_offsets = {device, slices + 1},
                     .steps = 0,
                     .words = 0};
  for_each_warp(device, slices,
                MeasureSlices{csr.pattern(), layout.slices.data(), layout.step_offsets.data(),
                              layout.word_offsets.data()});
  layout.steps = counts_to_offsets(device, layout.step_offsets);
  layout.words = counts_to_offsets(device, layout.word_offsets);
  return layout;
}

PackedPattern::PackedPattern(Device& device, const CsrPattern& csr, Index entries,
                             SliceLayout layout)
    : rows_(csr.rows),
      entries_(entries),
      slices_(std::move(layout.slices)),
      steps_(device, layout.steps),
      words_(device, layout.words) {
  for_each_warp(device, slices_.size(),
                PackPattern{csr, layout.step_offsets.data(), layout.word_offsets.data(),
                            slices_.data(), steps_.data(), words_.data()});
}

/// On an H100, prefetching saves up to a fifth of the time for small slices, and costs as much for
/// large ones. The distance hardly matters between 1.5 and 6 MB.
Index PackedPattern::prefetch_distance(std::size_t value_bytes) const {
  constexpr std::size_t kLargestSlice = 2048;
  constexpr std::size_t kDistance = 3'000'000;
  const std::size_t bytes = entries_ * value_bytes + words_.bytes();
  const auto slices = static_cast<std::size_t>(slices_.size());
  if (bytes < 8 * kDistance || bytes > kLargestSlice * slices) return 0;
  return static_cast<Index>(kDistance * slices / bytes);
}

template <class T>
PackedSlices<T>::PackedSlices(Device& device, const CsrView<T>& csr,
                              std::shared_ptr<const PackedPattern> pattern)
    : pattern_(std::move(pattern)), values_(device, csr.entries) {
  set_values(device, csr);
}

template <class T>
void PackedSlices<T>::set_values(Device& device, const CsrView<T>& csr) {
  const PackedView<T> packed = view();
  for_each_warp(
      device, packed.slice_count,
      PackValues<T>{csr.pattern(), csr.values, packed.slices, packed.steps, values_.data()});
}

HalfSlices::HalfSlices(Device& device, const CsrView<double>& csr,
                       std::shared_ptr<const PackedPattern> pattern)
    : pattern_(std::move(pattern)), values_(device, csr.entries), remainders_(device, csr.rows) {}

bool HalfSlices::set_values(Device& device, const CsrView<double>& csr, const double* scales) {
  Buffer<Index> has_lost_entries(device, 1);
  has_lost_entries.zero();
  const PackedView<Half> packed = view();
  for_each_warp(
      device, packed.slice_count,
      PackHalves{csr, scales, packed, values_.data(), remainders_.data(), has_lost_entries.data()});
  return has_lost_entries.to_host().front() == 0;
}

#define STRAKE_INSTANTIATE(T)                                      \
  template SliceLayout lay_out_slices(Device&, const CsrView<T>&); \
  template class PackedSlices<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
