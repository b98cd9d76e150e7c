// Why an attempt has not converged, and what to try.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "dist/solve/probes.hpp"
#include "dist/solve/verdict.hpp"

namespace strake::detail {

template <class T>
std::string singular_to_rounding() {
  return kIsSingle<T> ? "the matrix is singular to single precision; try the precision double"
                      : "the matrix is singular to double precision";
}

/// What a set-up has seen of the matrix.
struct Evidence {
  /// Why there can be no iteration.
  std::optional<std::pair<Status, std::string>> obstacle;
  Count nullity = 0;    ///< At least, to rounding.
  Count unmatched = 0;  ///< See Matching.
  bool has_whole_factors = false;
  RefinedError refinement;
};

/// Collective. Whether x is so large that plain rounding in b − A·x would pass the tolerance.
template <class T>
bool is_bloated(System<T>& system, MultiVectorView<const Wide<T>> b, MultiVectorView<const T> x,
                const Tolerances& tolerances);

/// Collective. A result with only the residual and the backward error of x.
template <class T>
Result measures_of(System<T>& system, MultiVectorView<const Wide<T>> b, MultiVectorView<const T> x);

/// Collective. The end of a solve, if b is not zero in empty rows and so no x meets the tolerance.
template <class T>
std::optional<Result> inconsistent_empty_row(System<T>& system, MultiVectorView<const Wide<T>> b,
                                             MultiVectorView<const T> x,
                                             const Tolerances& tolerances);

/// Collective. Sharpens the status and the message of an outcome. It stays `method_failed` unless
/// no other plan could do better.
template <class T>
void diagnose(System<T>& system, const Options& plan, const Evidence& evidence,
              MultiVectorView<const Wide<T>> b, const Tolerances& tolerances, Outcome& outcome);

}  // namespace strake::detail
