#pragma once

#include <optional>
#include <vector>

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

/// The operator D⁻¹A, of which this rank has `rows` from `first_row`. A null `diagonal` stands for
/// the identity.
template <class T>
struct SpectrumProblem {
  Operator<T>* matrix;
  const T* diagonal;
  Count rows;
  Count first_row;
  LanczosLimits effort;
};

/// Collective. Estimates the extreme eigenvalues of each operator by a few Lanczos steps from a
/// reproducible random vector. An estimate lies inside the true interval. The operators take their
/// steps together, with one sum over the ranks for each step.
template <class T>
std::vector<Interval> estimate_spectra(Device& device, Communicator& communicator,
                                       const std::vector<SpectrumProblem<T>>& problems);

/// The same for one operator.
template <class T>
Interval estimate_spectrum(VectorSpace& space, Operator<T>& matrix, const T* diagonal,
                           Count first_row, LanczosLimits effort) {
  return estimate_spectra<T>(space.device(), space.communicator(),
                             {{&matrix, diagonal, space.size(), first_row, effort}})[0];
}

}  // namespace strake::detail
