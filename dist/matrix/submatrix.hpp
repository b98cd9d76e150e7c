// The submatrix A(I, J) of a distributed matrix, for two index sets I and J.
#pragma once

#include <span>

#include "dist/matrix/node_rows.hpp"
#include "dist/matrix/split_pattern.hpp"

namespace strake::detail {

/// Renumbers the rows and columns of a scalar pattern by two device arrays, in which a negative
/// number drops the row or column. The result has `rows` rows with ascending columns, and each of
/// its values is the entry of `source` that it came from.
Csr<Index> select_entries(Device& device, const NodeLayout& source, const Index* row_map,
                          const Index* column_map, Index rows);

/// Each rank lists some of its own rows and columns of A, and keeps them in the order of its lists.
/// A must outlive it, and all calls are collective.
template <class T>
class Submatrix {
 public:
  /// The lists are in host memory, and count from this rank's first row and column. It refuses an
  /// index that is out of range or repeated.
  Submatrix(const DistMatrix<T>& a, std::span<const Index> rows, std::span<const Index> columns);

  [[nodiscard]] const DistMatrix<T>& matrix() const { return result_.matrix; }
  /// Takes up the new values of A in place, with no symbolic work.
  void update();

 private:
  NodePattern select(std::span<const Index> rows, std::span<const Index> columns);

  NodeRows<T> source_;
  Buffer<Index> origins_;  ///< The entry of A for each entry of the submatrix.
  NodePattern pattern_;
  ResultMatrix<T> result_;
};

}  // namespace strake::detail
