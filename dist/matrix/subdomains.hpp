#pragma once

#include "core/preconditioners/subdomain.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

/// Collective. This rank's rows of a square matrix, which must outlive the result, and the rows
/// within `overlap` steps of them. Only those borrowed rows pass through the host.
template <class T>
Subdomain<T> subdomain_of(const DistMatrix<T>& a, int overlap);

}  // namespace strake::detail
