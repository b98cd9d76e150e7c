// A copy of a square matrix whose rows have moved to other ranks. A rank numbers its new rows in
// their old order. The senders split each row into its future local and halo entries, so most
// columns travel in 32 bits, straight into their place, and need no sorting. All stays on the
// device.
#pragma once

#include <memory>

#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/dist_vectors.hpp"

namespace strake::detail {

/// Collective. The number of ghosts, summed over all ranks.
template <class T>
Count total_halo(const DistMatrix<T>& matrix) {
  return matrix.runtime.comm().sum(matrix.split.halo_columns.size());
}

/// How the rows of a matrix move.
struct RowMoves {
  /// Collective. `parts` has the new rank of each own node of the halo.
  RowMoves(const Halo& given, Buffer<Index> parts);

  Routes routes;           ///< From the given rows to the copy's. They include this rank.
  Buffer<Index> sent;      ///< The given rows, in the order of the routes.
  Buffer<Index> returned;  ///< The inverse of that permutation.
  Buffer<Count> numbers;   ///< The new global numbers, as an array over the given halo.
  Partition owners{{0}};
};

/// How the entries of one of the copy's blocks reach it.
struct EntryMoves {
  Buffer<Index> sent_offsets;
  Routes routes;
};

/// All calls are collective.
template <class T>
class Repartition {
 public:
  /// `parts` has the new rank of each own row.
  Repartition(const DistMatrix<T>& given, Buffer<Index> parts);

  /// Takes up new values of the given matrix, whose pattern has not changed.
  void take_values(const DistMatrix<T>& given);

  /// Moves vectors into the copy's order. V is T or Wide<T>.
  template <class V>
  [[nodiscard]] DistVectors<V> renumbered_copy(MultiVectorView<const V> given) const;
  void send_back(MultiVectorView<const T> renumbered, MultiVectorView<T> given) const;
  /// The number that a row of the copy has in the given matrix.
  [[nodiscard]] Count given_row(Count row) const;

  [[nodiscard]] const RowMoves& moves() const { return moves_; }
  [[nodiscard]] const DistMatrix<T>& matrix() const { return matrix_; }

 private:
  struct Packed;

  SplitRows<T> move_rows(const DistMatrix<T>& given);
  [[nodiscard]] Packed pack(const DistMatrix<T>& given, const T* local, const T* halo,
                            bool with_columns) const;
  void deliver(Runtime& runtime, const Packed& packed, T* local, T* halo) const;
  void move_remainders(const DistMatrix<T>& given);

  Count first_given_row_;
  RowMoves moves_;
  EntryMoves local_moves_;
  EntryMoves halo_moves_;
  Buffer<Index> halo_order_;  ///< Where each entry of the halo block is among those that arrive.
  DistMatrix<T> matrix_;
};

}  // namespace strake::detail
