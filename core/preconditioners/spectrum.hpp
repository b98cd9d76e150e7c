#pragma once

#include <optional>

#include "core/operator.hpp"
#include "core/vector_space.hpp"

namespace strake::detail {

struct Interval {
  double least;
  double most;
};

struct LanczosEffort {
  int steps;
  /// It stops at an eigenvalue this large. The host must then wait for each step.
  std::optional<double> enough = std::nullopt;
};

/// Collective. The extreme eigenvalues of D⁻¹A, from inside, by a few steps of Lanczos from a
/// seeded vector. A null `diagonal` stands for the identity.
template <class T>
Interval estimate_spectrum(VectorSpace& space, Operator<T>& matrix, const T* diagonal,
                           Count first_row, LanczosEffort effort);

}  // namespace strake::detail
