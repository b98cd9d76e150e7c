#pragma once

#include "dist/problem/problem.hpp"

namespace strake::detail {

/// Those of a Cholesky factor. An LU has twice as many of each.
struct FactorSize {
  double entries = 0;
  double operations = 0;
};

/// Collective. Estimates the factor after nested dissection, at the cost of six products and on
/// any partition. On meshes it is right within a small factor. It overestimates graphs that are
/// like trees, as those of some circuits are.
template <class T>
FactorSize estimate_factor_size(Problem<T>& problem);

}  // namespace strake::detail
