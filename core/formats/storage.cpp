#include "core/formats/storage.hpp"

#include <utility>

namespace strake::detail {
namespace {

bool packing_pays(Backend backend, Count rows, Count entries, const SliceLayout& layout) {
  const double busy_lanes = static_cast<double>(entries) / (1.0 * kWarpSize * layout.steps);
  if (backend == Backend::cpu) {
    // Only full steps along a diagonal vectorise without gathers.
    return busy_lanes > 0.9 && layout.words < entries / 8;
  }
  // With a thread for each row, a few long rows leave most of the card idle.
  constexpr Count kRowsToFillCard = 1 << 15;
  constexpr Count kShortRow = 12;
  return busy_lanes > 0.4 && (rows >= kRowsToFillCard || entries <= kShortRow * rows);
}

}  // namespace

template <class T>
auto Storage<T>::choose(Device& device, const Csr<T>& csr, Format format) -> Stored {
  if (format != Format::csr && csr.entries() > 0 && csr.row_ids.size() == 0 &&
      rows_longer_than(device, csr.offsets, kLongestPackedRow).rows == 0) {
    SliceLayout layout = lay_out_slices(device, csr);
    if (format == Format::packed ||
        packing_pays(device.backend(), csr.rows(), csr.entries(), layout)) {
      return PackedSlices<T>(device, csr, std::move(layout));
    }
  }
  return BalancedCsr<T>(device, csr);
}

template <class T>
Storage<T>::Storage(Device& device, const Csr<T>& csr, Format format)
    : device_(device), stored_(choose(device, csr, format)) {}

#define STRAKE_INSTANTIATE(T) template class Storage<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
