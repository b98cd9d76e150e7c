#include "dist/amg/cycle_matrix.hpp"

namespace strake::detail {

template <class S>
void CycleMatrix<S>::set_values(const Wide<S>* values, LevelScaling<Wide<S>> rows,
                                LevelScaling<Wide<S>> columns) {
  const NodeLayout& layout = pattern_->layout;
  if (values_.size() == 0) values_ = pattern_->value_room<S>();
  if (layout.has_solids())
    return pattern_->each_row(StoreSolids<S>{layout, values, rows, columns, values_.data()});
  if (layout.block_size() > 1)
    return pattern_->each_row(StoreBlocks<S>{layout, values, rows, columns, values_.data()});
  pattern_->each_row(StoreScalars<S>{layout, values, rows, columns, values_.data()});
  const CsrView<S> csr{layout.rows,    layout.entries, layout.offsets,
                       layout.columns, values_.data(), nullptr};
  if (storage_) {
    storage_->set_values(csr);
  } else {
    // A GPU multiplies so few rows in the time of a launch, and would spend longer on packing them.
    constexpr Index kFewRows = 1 << 15;
    const bool is_small = pattern_->device().backend() == Backend::cuda && layout.rows < kFewRows;
    storage_.emplace(pattern_->device(), csr,
                     is_small ? StorageChoice::csr : StorageChoice::no_blocks, 0, operand_size());
  }
  if (!storage_->reads_csr()) values_ = {};
}

template <class S>
void CycleMatrix<S>::bind(S* operand) {
  refills_.emplace_back(operand,
                        Refill(pattern_->columns, operand, sizeof(S) * pattern_->layout.width));
}

template <class S>
void CycleMatrix<S>::reserve(int columns) {
  refills_.clear();
  exchange_.reset();
  if (columns == 1) return;
  const Halo& halo = pattern_->columns;
  exchange_.emplace(pattern_->device(), halo.runtime().communicator(), halo.routes(),
                    halo.sent().data(), columns, pattern_->layout.width);
}

template <class S>
BlockView<S> CycleMatrix<S>::blocks() const {
  const NodeLayout& layout = pattern_->layout;
  const BlockShape shape{layout.height, layout.width, true};
  return {layout,
          values_.data(),
          shape,
          0,
          pattern_->scalar_rows(),
          static_cast<Index>(operand_size()),
          lanes_for_blocks(shape, layout.rows, layout.entries)};
}

#define STRAKE_INSTANTIATE(S) template class CycleMatrix<S>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
