#pragma once

#include <strake/pivot.hpp>

#include <variant>

#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/dist_vectors.hpp"
#include "kernels/dense/panels.hpp"

namespace strake::detail {

/// Collective. Returns the dense inverse of one triangle, with the matrix's row partition, or its
/// first zero pivot if there is one.
template <class T>
std::variant<Pivot, DistVectors<T>> inverse_of_triangle(const DistMatrix<T>& a, TriangleKind kind);

}  // namespace strake::detail
