// A copy of a square matrix, renumbered so that each rank's rows are close in its graph.
#pragma once

#include <memory>
#include <vector>

#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/dist_vectors.hpp"

namespace strake::detail {

/// Collective. The elements that all ranks receive in one product.
template <class T>
Count total_halo(const DistMatrix<T>& matrix) {
  return matrix.runtime.comm().sum(matrix.split.halo_columns.size());
}

/// All calls are collective.
template <class T>
class Repartition {
 public:
  /// Whether the matrix is within PT-Scotch's 32-bit counts, and that is in the build.
  static bool is_possible(const DistMatrix<T>& given);
  /// The unknowns of a node stay together, and in their order.
  static std::unique_ptr<Repartition> make(const DistMatrix<T>& given, int node_size);

  /// Of the given matrix, whose pattern has not changed.
  void take_values(const DistMatrix<T>& given);

  /// Into the copy's order. V is T or Wide<T>.
  template <class V>
  [[nodiscard]] DistVectors<V> brought(MultiVectorView<const V> given) const;
  void send_back(MultiVectorView<const T> renumbered, MultiVectorView<T> given) const;
  /// The number that one of the copy's rows had.
  [[nodiscard]] Count given_row(Count row) const;

  DistMatrix<T> matrix;
  Count first_given_row;
  Routes routes;           ///< From the given rows to the copy's, to this rank too.
  Buffer<Index> sent;      ///< The given rows, in the order of the routes.
  Buffer<Index> returned;  ///< Its inverse.
  std::vector<Count> new_rows;
};

}  // namespace strake::detail
