#include "dist/amg/level_operator.hpp"

namespace strake::detail {
namespace {

template <class V>
const V* data_or_null(const Buffer<V>* values) {
  return values != nullptr ? values->data() : nullptr;
}

/// Collective.
template <class V>
MaybeOwned<V> over_columns(const NodePattern& pattern, const Buffer<V>* own) {
  return own != nullptr ? pattern.columns.extend(own->data(), pattern.layout.width)
                        : MaybeOwned<V>();
}

StorageChoice storage_for(Device& device, const NodeLayout& layout, Index columns) {
  if (device.backend() == Backend::cpu) return StorageChoice::no_blocks;
  // A GPU multiplies so few rows in the time of a launch, so packing them would not pay. A packed
  // row has one lane, so long ones must be more to keep it busy.
  constexpr Count kFewRows = 1 << 15;
  constexpr Count kLongRow = 24;
  const Count length = layout.mean_length();
  const bool are_few = layout.rows < kFewRows * std::max(length, kLongRow) / kLongRow;
  // The long rows of a restriction have runs of adjacent columns, which suit several lanes each.
  const bool is_long_restriction = columns > 2 * Count{layout.rows} && length > kLongRow;
  return are_few || is_long_restriction ? StorageChoice::csr : StorageChoice::no_blocks;
}

}  // namespace

template <class S>
ScaledProduct<S>::ScaledProduct(const NodePattern& pattern)
    : pattern_(pattern),
      parts_(pattern),
      halo_block_(parts_.halo_block<S>()),
      halo_(pattern.columns, halo_block_.view(), pattern.layout.width) {}

template <class S>
void ScaledProduct<S>::set_values(const W* values, DiagonalScaling<W> rows,
                                  DiagonalScaling<W> columns, bool may_halve) {
  const MaybeOwned<double> column_scales = over_columns(pattern_, columns.scales);
  const MaybeOwned<W> column_factors = over_columns(pattern_, columns.factors);
  const LevelScaling<W> left{data_or_null(rows.scales), data_or_null(rows.factors),
                             rows.is_inverse};
  const LevelScaling<W> right{column_scales.data, column_factors.data, columns.is_inverse};
  set_local_values(parts_.local_values(values).data, left, right, may_halve);

  const NodeLayout& ghost = parts_.ghost();
  if (ghost.entries == 0) return;
  const Buffer<W> ghost_values = parts_.ghost_values(values);
  for_each_group(pattern_.device(), ghost.rows, lanes_for_rows(ghost),
                 ScaleAndRound<S>{.matrix = ghost,
                                  .values = ghost_values.data(),
                                  .rows = left,
                                  .columns = right.from(own_columns()),
                                  .fills_null_diagonal = false,
                                  .scaled = halo_block_.values.data()});
}

template <class S>
void ScaledProduct<S>::set_local_values(const W* values, LevelScaling<W> rows,
                                        LevelScaling<W> columns, bool may_halve) {
  Device& device = pattern_.device();
  const NodeLayout& layout = parts_.local();
  // A GPU gives a row of blocks one warp at most, which leaves it idle if they are few and long.
  constexpr Index kFewBlockRows = 2048;
  if (layout.block_size() > 1 && layout.rows < kFewBlockRows && device.backend() == Backend::cuda)
    return set_expanded_values(values, rows, columns);
  if (!storage_ && store_in_half(values, may_halve ? rows.scales : nullptr)) return;
  half_.reset();
  if (local_values_.size() == 0) local_values_ = {device, layout.value_count()};
  S* stored = local_values_.data();
  const auto store = [&](const auto& kernel) {
    for_each_group(device, layout.rows, lanes_for_rows(layout), kernel);
  };
  if (layout.has_solids()) return store(StoreSolids<S>{layout, values, rows, columns, stored});
  if (layout.block_size() > 1) return store(StoreBlocks<S>{layout, values, rows, columns, stored});
  for_each_entry(device, layout.lines(),
                 StoreScalars<S>{layout.columns, values, rows, columns, stored});
  const CsrView<S> csr{layout.rows,    layout.entries, layout.offsets,
                       layout.columns, stored,         nullptr};
  if (storage_) {
    storage_->set_values(csr);
  } else {
    storage_.emplace(device, csr, storage_for(device, layout, own_columns()), 0, own_columns(),
                     pattern_.local_patterns);
  }
  if (!storage_->reads_csr()) local_values_ = {};
}

template <class S>
void ScaledProduct<S>::set_expanded_values(const W* values, LevelScaling<W> rows,
                                           LevelScaling<W> columns) {
  Device& device = pattern_.device();
  if (!storage_) expanded_ = parts_.local_block<S>();
  const CsrView<S> csr = expanded_.view();
  for_each_entry(device, csr.lines(),
                 StoreScalars<S>{csr.columns, values, rows, columns, expanded_.values.data()});
  if (!storage_) storage_.emplace(device, csr, StorageChoice::csr, 0, own_columns());
}

template <class S>
bool ScaledProduct<S>::store_in_half([[maybe_unused]] const W* values,
                                     [[maybe_unused]] const double* scales) {
  if constexpr (std::is_same_v<S, float>) {
    // A smaller matrix stays in the cache, where half precision gains nothing.
    constexpr Index kFewestEntries = 1 << 20;
    const NodeLayout& layout = parts_.local();
    if (scales == nullptr || layout.entries < kFewestEntries) return false;
    const CsrView<W> csr{layout.rows,    layout.entries, layout.offsets,
                         layout.columns, values,         nullptr};
    Device& device = pattern_.device();
    if (!half_) {
      auto slices = pattern_if_packed(device, csr, storage_for(device, layout, own_columns()),
                                      pattern_.local_patterns);
      if (!slices) return false;
      half_.emplace(device, csr, std::move(slices));
    }
    return half_->set_values(device, csr, scales);
  } else {
    return false;
  }
}

template <class S>
BlockView<S> ScaledProduct<S>::blocks() const {
  const NodeLayout& layout = parts_.local();
  const BlockShape shape{layout.height, layout.width, true};
  return {.blocks = layout,
          .values = local_values_.data(),
          .shape = shape,
          .phase = 0,
          .rows = pattern_.scalar_rows(),
          .columns = own_columns(),
          .lanes_per_row = lanes_for_blocks(shape, layout.rows, layout.entries)};
}

template <class S>
void LevelOperator<S>::set_values(const W* values, DiagonalScaling<W> rows,
                                  DiagonalScaling<W> columns, bool with_adjoint, bool may_halve) {
  forward_.set_values(values, rows, columns, may_halve);
  if (!with_adjoint) return;
  if (!adjoint_) {
    adjoint_ = std::make_unique<Adjoint>(pattern());
    adjoint_->product.reserve(reserved_columns_);
  }
  // (Lᴴ·M·R)ᴴ = Rᴴ·Mᴴ·L, so the two scalings change places.
  const DiagonalScaling<W>& left = columns;
  const DiagonalScaling<W>& right = rows;
  adjoint_->product.set_values(adjoint_->plan.values(values).data(), left, right);
}

template <class S>
void LevelOperator<S>::reserve(int columns) {
  reserved_columns_ = columns;
  forward_.reserve(columns);
  if (adjoint_) adjoint_->product.reserve(columns);
}

#define STRAKE_INSTANTIATE(S)      \
  template class ScaledProduct<S>; \
  template class LevelOperator<S>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
