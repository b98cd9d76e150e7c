#pragma once

#include <vector>

#include "core/communicator.hpp"
#include "core/formats/split.hpp"
#include "kernels/preconditioners/overlap.hpp"

namespace strake::detail {

/// The square part of a matrix on one rank's rows and on the ghosts that it borrows.
template <class T>
struct Subdomain {
  Extent extent;
  Count first_row;            ///< Of its own.
  std::vector<Count> ghosts;  ///< Global, ascending.
  CsrView<T> matrix;
  Csr<T> extended;  ///< Holds the matrix, unless that is the rank's local block.
  Routes routes;    ///< Bring the ghosts' elements.
  Buffer<Index> sent_elements;

  [[nodiscard]] Count global_row(Index row) const {
    if (row < extent.ghosts_before) return ghosts[row];
    const Index own = row - extent.ghosts_before;
    return own < extent.own ? first_row + own : ghosts[row - extent.own];
  }
};

}  // namespace strake::detail
