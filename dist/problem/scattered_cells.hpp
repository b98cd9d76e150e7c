// The cells of a reservoir's Jacobian whose unknowns are numbered in no regular way.
#pragma once

#include <memory>
#include <optional>

#include "dist/matrix/dist_matrix.hpp"
#include "kernels/sparse/fixed_unknowns.hpp"

namespace strake::detail {

struct ScatteredCells {
  int size;
  /// The given row for each of this rank's rows in the numbering cell by cell, which has the
  /// partition with_whole_nodes. A cell's pressure comes first.
  Buffer<Count> rows;
  /// Each given row's place in its cell.
  std::shared_ptr<const Buffer<Mark>> labels;
};

/// Moves each cut that falls inside a node to the start of that node.
Partition with_whole_nodes(const Partition& rows, int node_size);

/// Collective. No row of a cell has more than `longest` entries.
template <class T>
std::optional<ScatteredCells> find_scattered_cells(const DistMatrix<T>& matrix, Index longest);

}  // namespace strake::detail
