// The inverse of a dense triangular matrix on one device, in place.
#pragma once

#include <strake/pivot.hpp>

#include "kernels/dense/library.hpp"

namespace strake::detail {

/// The size of the workspace, in values. From order 2 on it is at most half that of the matrix.
Count inverse_workspace_size(Backend backend, Index order);

/// Checks the diagonal, which waits for the device. If there is no zero, it enqueues the inversion.
template <class T>
Pivot invert_dense_triangle(Device& device, Dense<T> a, TriangleKind kind, T* workspace);

/// The blocked algorithm that a GPU uses. The workspace has `width` values for each row.
template <class T>
void invert_by_panels(Device& device, Dense<T> a, TriangleKind kind, Index width, T* workspace);

}  // namespace strake::detail
