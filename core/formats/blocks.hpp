// Finds the blocks of a CSR matrix, and keeps a copy in blocks for the solver's products.
#pragma once

#include <optional>

#include "core/formats/shared_patterns.hpp"
#include "kernels/formats/blocks.hpp"

namespace strake::detail {

/// The blocks that hold an entry, as compressed block rows without values.
Csr<Index> block_pattern(Device& device, const BlockGrid& grid, Index entries);
/// The same for square blocks, from `shared` if that is not null and has them.
std::shared_ptr<const Csr<Index>> block_pattern(Device& device, const BlockGrid& grid,
                                                Index entries, SharedPatterns* shared);

/// Finds the largest square blocks that a sample of the rows nearly fills. The blocks are aligned
/// to the global matrix, in which this pattern starts at row and column `first_row`.
std::optional<BlockGrid> find_blocks(Device& device, const CsrPattern& csr, Count first_row);

/// How many lanes of a GPU share one row of a block row.
int lanes_for_blocks(BlockShape shape, Index block_rows, Count blocks);

template <class T>
class BlockRows {
 public:
  /// `pattern` must be the block_pattern of `grid`.
  BlockRows(Device& device, const CsrView<T>& csr, Index columns, const BlockGrid& grid,
            std::shared_ptr<const Csr<Index>> pattern);

  void set_values(Device& device, const CsrView<T>& csr);

  [[nodiscard]] const BlockView<T>& view() const { return view_; }

 private:
  std::shared_ptr<const Csr<Index>> pattern_;
  Buffer<T> values_;
  BlockView<T> view_;
};

}  // namespace strake::detail
