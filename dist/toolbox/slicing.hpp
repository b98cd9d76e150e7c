// Cuts one block of rows out of a square matrix, as one process of a distributed solver would hold
// it.
#pragma once

#include <vector>

#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

struct HaloColumn {
  Count column;
  double weight;
};

/// The rows [start, end) of a matrix. Each row stays on the rank that owns it.
template <class T>
struct SlicedMatrix {
  Count start;
  Count end;
  DistMatrix<T> padded;
  DistMatrix<T> local;
  DistMatrix<T> nonlocal;
  std::vector<HaloColumn> halo;  ///< The whole list, on every rank.
};

/// Collective.
template <class T>
SlicedMatrix<T> slice_matrix(const DistMatrix<T>& a, Count slices, Count index);

}  // namespace strake::detail
