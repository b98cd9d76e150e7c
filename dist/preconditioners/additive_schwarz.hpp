#pragma once

#include "core/preconditioners/preconditioners.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// Collective. This rank's rows of a square matrix, which must outlive the result, and the rows
/// within `overlap` steps of them.
template <class T>
SubdomainView<T> subdomain_view(const DistMatrix<T>& a, int overlap);

}  // namespace strake::detail
