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

template <class T>
PackedSlices<T>::PackedSlices(Device& device, const CsrView<T>& csr, SliceLayout layout)
    : rows_(csr.rows),
      slices_(std::move(layout.slices)),
      steps_(device, layout.steps),
      words_(device, layout.words),
      values_(device, csr.entries) {
  for_each_warp(device, slices_.size(),
                PackPattern{csr.pattern(), layout.step_offsets.data(), layout.word_offsets.data(),
                            slices_.data(), steps_.data(), words_.data()});
  set_values(device, csr);
}

template <class T>
void PackedSlices<T>::set_values(Device& device, const CsrView<T>& csr) {
  for_each_warp(
      device, slices_.size(),
      PackValues<T>{csr.pattern(), csr.values, slices_.data(), steps_.data(), values_.data()});
}

#define STRAKE_INSTANTIATE(T)                                      \
  template SliceLayout lay_out_slices(Device&, const CsrView<T>&); \
  template class PackedSlices<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
