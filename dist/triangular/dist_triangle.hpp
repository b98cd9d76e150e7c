#pragma once

#include <optional>

#include "core/triangular/sparse_triangle.hpp"
#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/dist_vectors.hpp"

namespace strake::detail {

/// Collective. Returns the first zero pivot of all ranks, as a global row. `own` has a local row.
Pivot first_pivot(HostCommunicator& comm, Pivot own, Count first_row);

/// Block substitution with one triangle of a distributed matrix. Each rank receives the unknowns
/// that it depends on, solves for its own, and sends them on, for one panel of columns at a time.
/// All calls are collective.
template <class T>
class DistTriangle {
 public:
  DistTriangle(const DistMatrix<T>& a, const TriangleSpec& spec);

  /// Refuses a matrix whose triangle has another pattern or partition, and then changes nothing.
  void set_values(const DistMatrix<T>& a);
  [[nodiscard]] Pivot pivot() const { return pivot_; }

  /// x = alpha·op(A)⁻¹·b, unless there is a zero pivot. b and x may be the same.
  void solve(T alpha, const DistVectors<T>& b, DistVectors<T>& x);

 private:
  void take_values();

  TriangleSpec spec_;
  /// The triangle of op(A). Its halo comes only from lower ranks, or only from higher ones.
  DistMatrix<T> triangle_;
  SparseTriangle<T> local_;
  Pivot pivot_;
};

}  // namespace strake::detail
