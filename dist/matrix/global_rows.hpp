// A distributed matrix's rows with their global columns: joined, moved and transposed. All but
// rows_of is collective.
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

/// Those that this rank would have under `owners`.
template <class T>
GlobalRows<T> rows_under(const Partition& owners, const DistMatrix<T>& a);

/// They are dealt as the columns of `a` are.
template <class T>
GlobalRows<T> transposed_rows(const DistMatrix<T>& a, bool conjugates);

template <class T>
DistMatrix<T> transpose(const DistMatrix<T>& a, bool conjugates) {
  return {a.runtime, a.columns, a.rows.total(), transposed_rows(a, conjugates)};
}

}  // namespace strake::detail
