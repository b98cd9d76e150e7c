#pragma once

#include <optional>

#include "core/triangular/sparse_triangle.hpp"
#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/dist_vectors.hpp"

namespace strake::detail {

/// Collective. The lowest of the ranks' pivots, whose rows are their own.
Pivot first_pivot(HostCommunicator& comm, Pivot own, Count first_row);

/// One triangle of a distributed matrix. Each rank waits for the unknowns that it needs, solves for
/// its own and passes them on, a panel of columns at a time. All calls are collective.
template <class T>
class DistTriangle {
 public:
  DistTriangle(const DistMatrix<T>& a, const TriangleSpec& spec);

  /// Refuses a matrix whose triangle has another pattern or partition, and then changes nothing.
  void set_values(const DistMatrix<T>& a);
  [[nodiscard]] Pivot pivot() const { return pivot_; }

  /// x = alpha·op(A)⁻¹·b, unless there is a zero pivot. They may be the same.
  void solve(T alpha, const DistVectors<T>& b, DistVectors<T>& x);

 private:
  void take_values();

  TriangleSpec spec_;
  DistMatrix<T> triangle_;  ///< Of op(A), so its halo comes from one side only.
  SparseTriangle<T> local_;
  Pivot pivot_;
};

}  // namespace strake::detail
