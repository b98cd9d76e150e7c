// The adjoint Aᴴ of a distributed matrix, computed on the device.
//
// Each rank gets as ghost rows all rows of A with an entry in its columns. A stable sort of those
// entries by column then gives its rows of Aᴴ. The permutation is kept, so new values cost one
// exchange and one gather.
#pragma once

#include "dist/matrix/ghost_rows.hpp"
#include "dist/matrix/node_rows.hpp"
#include "dist/matrix/split_pattern.hpp"

namespace strake::detail {

/// The adjoint of a matrix of nodes, whose pattern must outlive it. All calls are collective.
class SparseAdjoint {
 public:
  /// The symbolic phase.
  explicit SparseAdjoint(const NodePattern& source);

  [[nodiscard]] const NodePattern& pattern() const { return pattern_; }

  /// The numeric phase. Without `conjugates` it gives the plain transpose.
  template <class W>
  [[nodiscard]] Buffer<W> values(const W* source, bool conjugates = true) const;

 private:
  SparseAdjoint(const NodePattern& source, Halo columns);
  NodePattern sort_entries(const NodePattern& source, Halo columns);

  GhostRows source_;
  Buffer<Index> origins_;
  NodePattern pattern_;
};

/// Aᴴ, whose rows are partitioned as the columns of A, and its columns as the rows of A. It keeps
/// the remainders of single precision. A must outlive it, and all calls are collective.
template <class T>
class AdjointMatrix {
 public:
  explicit AdjointMatrix(const DistMatrix<T>& a);

  [[nodiscard]] const DistMatrix<T>& matrix() const { return result_.matrix; }
  /// Takes up the new values of A in place, with no symbolic work.
  void update();

 private:
  NodeRows<T> source_;
  SparseAdjoint plan_;
  ResultMatrix<T> result_;
};

/// Collective. This rank's rows of Aᵀ or Aᴴ, under the partition of A's columns. It keeps no plan.
template <class T>
GlobalRows<T> transposed_rows(const DistMatrix<T>& a, bool conjugates);

/// Collective. The same as a matrix, whose columns are partitioned as those of any new matrix.
template <class T>
DistMatrix<T> transpose(const DistMatrix<T>& a, bool conjugates) {
  return {a.runtime, a.columns, a.rows.total(), transposed_rows(a, conjugates)};
}

}  // namespace strake::detail
