#pragma once

#include "dist/direct/whole_factors.hpp"
#include "dist/matrix/dist_matrix.hpp"

namespace strake::detail {

#ifdef STRAKE_WITH_MUMPS
constexpr bool kMumpsBuilt = true;
#else
constexpr bool kMumpsBuilt = false;
#endif

/// Collective, on the hosts; defined only where kMumpsBuilt. Factors that the analysis says would
/// not fit are refused as out_of_memory before they are made.
template <class T>
WholeFactors<T> factor_sparsely(const DistMatrix<T>& a);

}  // namespace strake::detail
