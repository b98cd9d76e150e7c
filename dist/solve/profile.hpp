// Where a solve's time went. docs/performance.md says what each phase's bytes count.
#pragma once

#include <strake/report.hpp>

#include "dist/solve/system.hpp"

namespace strake::detail {

template <class T>
class Multigrid;

/// The seconds of this rank's latest set-up.
struct SetUpTimes {
  bool has_symbolic_phase = false;  ///< The rest is measured only if it has.
  std::optional<double> symbolic;   ///< None if the earlier analysis was kept.
  double numeric = 0;
};

/// Collective. An iteration is one graph, so its parts are timed apart from the solve. The
/// operators are reserved for one column. The preconditioner and the cycle may be null.
template <class T>
std::vector<Report::Phase> profile_of(System<T>& system, Preconditioner<T>* preconditioner,
                                      Multigrid<T>* multigrid, const SetUpTimes& times,
                                      const Report& report);

}  // namespace strake::detail
