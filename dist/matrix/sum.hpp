// The sum α·A + β·B of two distributed matrices, on the union of their patterns.
#pragma once

#include "dist/matrix/node_rows.hpp"
#include "dist/matrix/split_pattern.hpp"

namespace strake::detail {

/// A and B must have the same partitions, and must outlive it. All calls are collective.
template <class T>
class SumMatrix {
 public:
  using W = Wide<T>;

  SumMatrix(W alpha, const DistMatrix<T>& a, W beta, const DistMatrix<T>& b);

  [[nodiscard]] const DistMatrix<T>& matrix() const { return result_.matrix; }
  /// Takes up new factors and the new values of A and B in place, with no symbolic work.
  void update(W alpha, W beta);

 private:
  NodePattern merge_patterns();

  NodeRows<T> first_;
  NodeRows<T> second_;
  Buffer<Index> places_;  ///< The entry of the sum for each entry of A, and then of B.
  NodePattern pattern_;
  ResultMatrix<T> result_;
};

}  // namespace strake::detail
