// Operations that build a distributed matrix from others. All are collective, and docs/formats.md
// defines them.
#pragma once

#include "core/formats/format.hpp"
#include "dist/matrix/adjoint.hpp"
#include "dist/matrix/global_rows.hpp"

namespace strake::detail {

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
