#include "core/formats/storage.hpp"

#include <utility>

namespace strake::detail {
namespace {

/// Packing saves index traffic but leaves lanes idle where the rows of a slice differ. A GPU
/// tolerates many idle lanes, whereas the CPU vectorises only steps that have none.
bool packing_pays(Backend backend, Count rows, Count entries, Count steps, Count words) {
  const double busy_lanes = static_cast<double>(entries) / static_cast<double>(kWarpSize * steps);
  if (backend == Backend::cpu) {
    // Only full steps along a diagonal vectorise without gathers.
    return busy_lanes > 0.9 && words < entries / 8;
  }
  // The packed kernel has one thread for each row, so a small matrix with long rows would leave
  // most of the GPU idle. CSR gives such rows several lanes each.
  constexpr Count kRowsToFillCard = 1 << 15;
  constexpr Count kShortRow = 12;
  return busy_lanes > 0.4 && (rows >= kRowsToFillCard || entries <= kShortRow * rows);
}

/// Estimates whether nearly all entries lie on diagonals, and so need no index. It samples the
/// middle rows, to avoid measuring every slice.
template <class T>
bool may_lie_on_diagonals(Device& device, CsrView<T> csr) {
  // The sample is 128 slices. It saves little unless the matrix is several times as large.
  constexpr Index kSample = 4096;
  if (csr.rows < 4 * kSample) return true;
  csr.offsets += csr.rows / 2;
  csr.rows = kSample;
  const SliceLayout layout = lay_out_slices(device, csr);
  return layout.words <= layout.steps * kWarpSize / 8;
}

/// Accepts at most 20% of fill. find_blocks only samples, and can miss rows that are mostly fill.
bool blocks_pay(const BlockGrid& grid, const Csr<Index>& pattern, Count entries) {
  const Count values = pattern.columns.size() * grid.shape.size();
  return values <= entries + entries / 5 && values < std::numeric_limits<Index>::max();
}

template <class T>
bool must_stay_csr(Device& device, const CsrView<T>& csr, StorageChoice choice,
                   const SharedPatterns* shared) {
  if (choice == StorageChoice::csr || csr.entries == 0 || csr.row_ids != nullptr) return true;
  const bool is_packed = shared != nullptr && !shared->packed.expired();
  return !is_packed && rows_longer_than(device, csr.lines(), kLongestPackedRow).rows > 0;
}

template <class T>
std::shared_ptr<const PackedPattern> pattern_that_pays(Device& device, const CsrView<T>& csr,
                                                       StorageChoice choice,
                                                       SharedPatterns* shared) {
  const bool needs_diagonals =
      choice == StorageChoice::for_few_products ||
      (choice != StorageChoice::packed && device.backend() == Backend::cpu);
  if (needs_diagonals && !may_lie_on_diagonals(device, csr)) return nullptr;
  const auto pays = [&](Count steps, Count words) {
    return choice == StorageChoice::packed ||
           packing_pays(device.backend(), csr.rows, csr.entries, steps, words);
  };
  std::shared_ptr<const PackedPattern> pattern =
      shared != nullptr ? shared->packed.lock() : nullptr;
  if (pattern) return pays(pattern->steps(), pattern->words()) ? pattern : nullptr;
  SliceLayout layout = lay_out_slices(device, csr);
  if (!pays(layout.steps, layout.words)) return nullptr;
  pattern =
      std::make_shared<const PackedPattern>(device, csr.pattern(), csr.entries, std::move(layout));
  if (shared != nullptr) shared->packed = pattern;
  return pattern;
}

}  // namespace

template <class T>
std::shared_ptr<const PackedPattern> pattern_if_packed(Device& device, const CsrView<T>& csr,
                                                       StorageChoice choice,
                                                       SharedPatterns* shared) {
  if (must_stay_csr(device, csr, choice, shared)) return nullptr;
  return pattern_that_pays(device, csr, choice, shared);
}

template <class T>
auto Storage<T>::choose(Device& device, const CsrView<T>& csr, StorageChoice choice,
                        Count first_row, Index columns, SharedPatterns* shared) -> Chosen {
  if (choice != StorageChoice::packed && suits_tiles(device, csr.pattern(), csr.entries))
    return BalancedCsr<T>(device, csr, Tiling::on);
  if (must_stay_csr(device, csr, choice, shared)) return BalancedCsr<T>(device, csr);
  if (choice == StorageChoice::automatic || choice == StorageChoice::for_few_products) {
    if (const std::optional<BlockGrid> grid = find_blocks(device, csr.pattern(), first_row)) {
      auto pattern = block_pattern(device, *grid, csr.entries, shared);
      if (blocks_pay(*grid, *pattern, csr.entries))
        return BlockRows<T>(device, csr, columns, *grid, std::move(pattern));
    }
  }
  if (auto pattern = pattern_that_pays(device, csr, choice, shared))
    return PackedSlices<T>(device, csr, std::move(pattern));
  return BalancedCsr<T>(device, csr);
}

template <class T>
Storage<T>::Storage(Device& device, const CsrView<T>& csr, StorageChoice choice, Count first_row,
                    Index columns, SharedPatterns* shared)
    : device_(&device), stored_(choose(device, csr, choice, first_row, columns, shared)) {}

template <class T>
std::string Storage<T>::name() const {
  if (const auto* blocks = std::get_if<BlockRows<T>>(&stored_))
    return "bcsr:" + std::to_string(blocks->view().shape.rows);
  return reads_csr() ? "csr" : "packed";
}

template <class T>
void Storage<T>::set_values(const CsrView<T>& csr) {
  std::visit([&](auto& stored) { stored.set_values(*device_, csr); }, stored_);
}

#define STRAKE_INSTANTIATE(T) template class Storage<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)
template std::shared_ptr<const PackedPattern> pattern_if_packed(Device&, const CsrView<double>&,
                                                                StorageChoice, SharedPatterns*);

}  // namespace strake::detail
