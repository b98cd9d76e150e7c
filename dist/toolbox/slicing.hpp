#pragma once

#include <vector>

#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

struct HaloColumn {
  Count column;
  double weight;
};

/// Each row stays on the rank that has it.
template <class T>
struct SlicedMatrix {
  Count start;
  Count end;
  DistMatrix<T> padded;
  DistMatrix<T> local;
  DistMatrix<T> nonlocal;
  std::vector<HaloColumn> halo;  ///< All of it, on every rank.
};

/// Collective.
template <class T>
SlicedMatrix<T> slice_matrix(const DistMatrix<T>& a, Count slices, Count index);

}  // namespace strake::detail
