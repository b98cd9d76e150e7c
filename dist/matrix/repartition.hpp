// A copy of a square matrix, renumbered so that each rank's rows are close in its graph.
#pragma once

#include <memory>
#include <vector>

#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/dist_vectors.hpp"

namespace strake::detail {

/// Collective. The number of ghosts, summed over all ranks.
template <class T>
Count total_halo(const DistMatrix<T>& matrix) {
  return matrix.runtime.comm().sum(matrix.split.halo_columns.size());
}

/// All calls are collective.
template <class T>
class Repartition {
 public:
  /// Whether PT-Scotch is in the build, and the matrix is within its 32-bit counts.
  static bool is_possible(const DistMatrix<T>& given);
  /// The unknowns of a node stay together, and in their order.
  static std::unique_ptr<Repartition> make(const DistMatrix<T>& given, int node_size);

  /// Takes up new values of the given matrix, whose pattern has not changed.
  void take_values(const DistMatrix<T>& given);

  /// Moves vectors into the copy's order. V is T or Wide<T>.
  template <class V>
  [[nodiscard]] DistVectors<V> renumbered_copy(MultiVectorView<const V> given) const;
  void send_back(MultiVectorView<const T> renumbered, MultiVectorView<T> given) const;
  /// The number that a row of the copy has in the given matrix.
  [[nodiscard]] Count given_row(Count row) const;

  DistMatrix<T> matrix;
  Count first_given_row;
  Routes routes;           ///< From the given rows to the copy's. They include this rank.
  Buffer<Index> sent;      ///< The given rows, in the order of the routes.
  Buffer<Index> returned;  ///< The inverse of that permutation.
  std::vector<Count> new_rows;
};

}  // namespace strake::detail
