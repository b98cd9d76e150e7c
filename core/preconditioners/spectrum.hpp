#pragma once

#include <limits>

#include "core/operator.hpp"
#include "core/vector_space.hpp"

namespace strake::detail {

struct Interval {
  double least;
  double most;
};

struct LanczosEffort {
  std::size_t steps;
  double enough = std::numeric_limits<double>::max();  ///< It stops at an eigenvalue this large.
};

/// Collective. The extreme eigenvalues of D⁻¹A, from inside, by a few steps of Lanczos from a
/// seeded vector. A null `diagonal` stands for the identity.
template <class T>
Interval estimate_spectrum(VectorSpace& space, Operator<T>& matrix, const T* diagonal,
                           Count first_row, LanczosEffort effort);

}  // namespace strake::detail
