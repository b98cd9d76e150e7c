#pragma once

#include <optional>

#include "core/operator.hpp"
#include "core/vector_space.hpp"

namespace strake::detail {

struct Interval {
  double least;
  double most;
};

struct LanczosLimits {
  int steps;
  /// Stop once a Ritz value is this large. The host must then wait for each step.
  std::optional<double> enough = std::nullopt;
};

/// Collective. Estimates the extreme eigenvalues of D⁻¹A by a few Lanczos steps from a reproducible
/// random vector. The estimate lies inside the true interval. A null `diagonal` stands for the
/// identity.
template <class T>
Interval estimate_spectrum(VectorSpace& space, Operator<T>& matrix, const T* diagonal,
                           Count first_row, LanczosLimits effort);

}  // namespace strake::detail
