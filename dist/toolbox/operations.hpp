// Operations that make a distributed matrix from others. All are collective; docs/formats.md
// defines them.
#pragma once

#include "core/formats/format.hpp"
#include "core/toolbox/global_rows.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// Local.
template <class T>
GlobalRows<T> rows_of(const DistMatrix<T>& a) {
  return joined(a.runtime.device(), a.split, a.first_column());
}

/// A matrix of the same shape and partition.
template <class T>
DistMatrix<T> with_rows(const DistMatrix<T>& like, GlobalRows<T> rows) {
  return {like.runtime, like.rows, like.columns.total(), std::move(rows)};
}

/// Its rows are dealt as the columns of `a` are.
template <class T>
DistMatrix<T> transpose(const DistMatrix<T>& a, bool conjugates);

enum class Kept { lower, upper, nonzeros };
template <class T>
DistMatrix<T> keep(const DistMatrix<T>& a, Kept kept);

template <class T>
DistMatrix<T> merge(const DistMatrix<T>& lower, const DistMatrix<T>& upper);

template <class T>
double distance(const DistMatrix<T>& a, const DistMatrix<T>& b);

/// Converts each rank's blocks to the format, and back.
template <class T>
DistMatrix<T> round_trip(const DistMatrix<T>& a, const Format& format);

}  // namespace strake::detail
