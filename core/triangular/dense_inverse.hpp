// The inverse of a dense triangle on one device, in place.
#pragma once

#include <strake/pivot.hpp>

#include "kernels/dense/library.hpp"

namespace strake::detail {

/// In values. From order 2 on it is at most half the matrix.
Count inverse_workspace_size(Backend backend, Index order);

/// Waits for the check of the diagonal, and without a zero there enqueues the inverse.
template <class T>
Pivot invert_dense_triangle(Device& device, Dense<T> a, TriangleKind kind, T* workspace);

/// What a GPU runs. The workspace has `width` values for each row.
template <class T>
void invert_by_panels(Device& device, Dense<T> a, TriangleKind kind, Index width, T* workspace);

}  // namespace strake::detail
