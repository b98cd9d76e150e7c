#pragma once

#include <memory>

#include "dist/direct/whole_factors.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

#ifdef STRAKE_WITH_MUMPS
constexpr bool kMumpsBuilt = true;
#else
constexpr bool kMumpsBuilt = false;
#endif

/// Collective, and defined only where kMumpsBuilt. Orders and analyses the pattern on the hosts,
/// for LDLᵀ of the lower triangle if the matrix is symmetric, and else for LU. Factors that the
/// analysis says would not fit are refused as out_of_memory before they are made.
template <class T>
std::unique_ptr<WholeFactors<T>> analyse_with_mumps(const DistMatrix<T>& a, bool is_symmetric);

}  // namespace strake::detail
