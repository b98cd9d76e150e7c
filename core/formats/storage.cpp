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

/// A sample can miss rows that would be mostly fill, so the whole pattern is judged too.
bool blocks_pay(const BlockGrid& grid, const Csr<Index>& pattern, Count entries) {
  const Count values = pattern.columns.size() * grid.shape.size();
  return values <= entries + entries / 5 && values < std::numeric_limits<Index>::max();
}

}  // namespace

template <class T>
auto Storage<T>::choose(Device& device, const Csr<T>& csr, StorageChoice choice, Count first_row,
                        Index columns) -> Chosen {
  const CsrView<T> view = csr.view();
  if (choice == StorageChoice::csr || view.entries == 0 || view.row_ids != nullptr ||
      rows_longer_than(device, view.lines(), kLongestPackedRow).rows > 0) {
    return BalancedCsr<T>(device, csr);
  }
  if (choice == StorageChoice::automatic) {
    if (const std::optional<BlockGrid> grid = find_blocks(device, view.pattern(), first_row)) {
      Csr<Index> pattern = block_pattern(device, *grid, view.entries);
      if (blocks_pay(*grid, pattern, view.entries))
        return BlockRows<T>(device, csr, columns, *grid, std::move(pattern));
    }
  }
  SliceLayout layout = lay_out_slices(device, csr);
  if (choice == StorageChoice::packed ||
      packing_pays(device.backend(), view.rows, view.entries, layout)) {
    return PackedSlices<T>(device, csr, std::move(layout));
  }
  return BalancedCsr<T>(device, csr);
}

template <class T>
Storage<T>::Storage(Device& device, const Csr<T>& csr, StorageChoice choice, Count first_row,
                    Index columns)
    : device_(device), stored_(choose(device, csr, choice, first_row, columns)) {}

template <class T>
std::string Storage<T>::name() const {
  if (const auto* blocks = std::get_if<BlockRows<T>>(&stored_))
    return "bcsr:" + std::to_string(blocks->view().shape.rows);
  return stored_.index() == 0 ? "csr" : "packed";
}

#define STRAKE_INSTANTIATE(T) template class Storage<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
