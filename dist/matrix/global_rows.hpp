// A distributed matrix's rows with their global column numbers. All but rows_of is collective.
#pragma once

#include "core/toolbox/global_rows.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

template <class T>
GlobalRows<T> rows_of(const DistMatrix<T>& a) {
  return joined(a.runtime.device(), a.split, a.first_column());
}

/// A matrix of the same shape and partition.
template <class T>
DistMatrix<T> with_rows(const DistMatrix<T>& like, GlobalRows<T> rows) {
  return {like.runtime, like.rows, like.columns.total(), std::move(rows)};
}

/// The rows that this rank would have under the partition `owners`.
template <class T>
GlobalRows<T> rows_under(const Partition& owners, const DistMatrix<T>& a);

}  // namespace strake::detail
