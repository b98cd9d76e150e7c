// Why an attempt has not converged, and what to try.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "core/krylov/driver.hpp"
#include "dist/solve/system.hpp"
#include "dist/solve/verdict.hpp"

namespace strake::detail {

template <class T>
std::string singular_to_rounding() {
  return kIsSingle<T> ? "the matrix is singular to single precision; try the precision double"
                      : "the matrix is singular to double precision";
}

/// What two steps of refinement leave of a random error e.
struct RefinedError {
  /// The share that the second leaves. With whole factors it is about ε times the condition of the
  /// best scaling of the matrix, and 1 or more if that is singular.
  double rate = 0;
  double image = 1;  ///< ‖A·e‖₂ / ‖|A||e|‖₂, which is near ε if e is a null vector.
};

/// Collective. Each step is a solve of so many iterations.
template <class T>
RefinedError refine_an_error(System<T>& system, Driver<T>& driver, Count iterations);

/// Collective. Whether solves of so many iterations find a vector that is null but for rounding. x
/// is an approximate solution, which shows the units of the unknowns.
template <class T>
bool finds_null_vector(System<T>& system, Driver<T>& driver, const T* x, Count iterations);

/// Collective. Whether steps e ← e − M⁻¹A·e shrink a random error to that share of its norm. M⁻¹ is
/// reserved for one column.
template <class T>
bool shrinks_any_error(System<T>& system, Preconditioner<T>& inverse, double share);

/// What a set-up has seen of the matrix.
struct Evidence {
  /// Why there can be no iteration.
  std::optional<std::pair<Status, std::string>> obstacle;
  Count nullity = 0;    ///< At least, to rounding.
  Count unmatched = 0;  ///< See Matching.
  RefinedError refinement;
};

/// Collective. Whether x is so large that plain rounding in b − A·x would pass the tolerance.
template <class T>
bool is_bloated(System<T>& system, Block<const Wide<T>> b, Block<const T> x,
                const Tolerances& tolerances);

/// Collective. A result with only the residual and the backward error of x.
template <class T>
Result measures_of(System<T>& system, Block<const Wide<T>> b, Block<const T> x);

/// Collective. The end of a solve, if b is not zero in empty rows and so no x meets the tolerance.
template <class T>
std::optional<Result> inconsistent_empty_row(System<T>& system, Block<const Wide<T>> b,
                                             Block<const T> x, const Tolerances& tolerances);

/// Collective. Sharpens the status and the message of an outcome. It stays `method_failed` unless
/// no other plan could do better.
template <class T>
void diagnose(System<T>& system, const Options& plan, const Evidence& evidence,
              Block<const Wide<T>> b, const Tolerances& tolerances, Outcome& outcome);

}  // namespace strake::detail
