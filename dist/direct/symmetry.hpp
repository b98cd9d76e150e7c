#pragma once

#include "dist/matrix/inspect.hpp"
#include "dist/problem/problem.hpp"

namespace strake::detail {

/// Collective. Whether A equals Aᵀ and Aᴴ, but for rounding in each row. Assembly seldom leaves a
/// matrix exactly symmetric, and symmetric factors take half the memory and the work.
template <class T>
ExactSymmetry symmetry_to_rounding(Problem<T>& problem);

}  // namespace strake::detail
