#include "core/formats/format_product.hpp"

#include "core/formats/blocks.hpp"
#include "kernels/drivers.hpp"
#include "kernels/sparse/products.hpp"

namespace strake::detail {
namespace {

/// Whether the block CSR kernel can read the arrays in place, with a balanced load.
template <class T>
bool suits_block_kernel(Device& device, const Arrays<T>& a) {
  // That kernel does not split rows, so a much longer one would hold up its warp.
  constexpr Index kLongestRow = 2048;
  if (a.format.family != Family::block || a.format.by_column || a.base != 0 ||
      a.format.block.rows > kWarpSize || a.slots == 0)
    return false;
  Index first_offset = 0;
  device.transfer(&first_offset, a.parts[kOffsets], sizeof(Index));
  return first_offset == 0 &&
         rows_longer_than(device, a.offsets(), kLongestRow / a.format.block.columns).rows == 0;
}

}  // namespace

template <class T>
FormatProduct<T>::FormatProduct(Device& device, const Arrays<T>& arrays) : device_(device) {
  const Format& format = arrays.format;
  if (suits_block_kernel(device, arrays)) {
    blocks_ =
        BlockView<T>{.blocks = {arrays.lines(), arrays.parts[kOffsets], arrays.indices()},
                     .values = arrays.values,
                     .shape = format.block,
                     .phase = 0,
                     .rows = arrays.rows,
                     .columns = arrays.columns,
                     .lanes_per_row = lanes_for_blocks(format.block, arrays.lines(), arrays.slots)};
    return;
  }
  const bool is_padded = format.family == Family::ell || format.family == Family::dense;
  slots_.emplace(device, arrays);
  schedule_.emplace(device, slots_->rows(), is_padded && arrays.slice_height() > 1 ? 1 : 0);
}

template <class T>
void FormatProduct<T>::enqueue(const T* x, T* y) const {
  if (blocks_) for_each_row(device_, *blocks_, Product<T>{x, y});
  if (slots_ && schedule_ && slots_->rows().lines > 0) {
    slots_->visit([&, &schedule = *schedule_](const auto& rows) {
      for_each_row(device_, schedule.over(rows), Product<T>{x, y});
    });
  }
}

#define STRAKE_INSTANTIATE(T) template class FormatProduct<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
