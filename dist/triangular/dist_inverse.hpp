#pragma once

#include <strake/pivot.hpp>

#include <variant>

#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/dist_vectors.hpp"
#include "kernels/dense/panels.hpp"

namespace strake::detail {

/// Collective. The dense inverse of one triangle, sliced as the matrix is, or else its zero pivot.
template <class T>
std::variant<Pivot, DistVectors<T>> inverse_of_triangle(const DistMatrix<T>& a, TriangleKind kind);

}  // namespace strake::detail
