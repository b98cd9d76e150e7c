#pragma once

#include <memory>

#include "dist/direct/whole_factors.hpp"
#include "dist/matrix/dist_matrix.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {

#ifdef STRAKE_WITH_MUMPS
constexpr bool kMumpsBuilt = true;
/// False if the program has brought another copy of MUMPS.
bool has_mumps();
#else
constexpr bool kMumpsBuilt = false;
inline bool has_mumps() { return false; }
#endif

inline void require_mumps() {
  if (has_mumps()) return;
  fail(ErrorCode::unavailable, "the method direct needs MUMPS, {}",
       kMumpsBuilt ? "but the program has loaded another copy than Strake was built with; build "
                     "Strake with MUMPS_ROOT set to the program's"
                   : "which is not in this build");
}

/// Collective, and defined only where kMumpsBuilt. Orders and analyses the pattern on the hosts,
/// for LDLᵀ of the lower triangle if the matrix is symmetric, and else for LU. Factors that the
/// analysis says would not fit are refused as out_of_memory before they are made.
template <class T>
std::unique_ptr<WholeFactors<T>> analyse_with_mumps(const DistMatrix<T>& a, bool is_symmetric);

}  // namespace strake::detail
