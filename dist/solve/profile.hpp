// Where a solve's time went. docs/performance.md says what each phase's bytes count.
#pragma once

#include <strake/report.hpp>

#include "dist/amg/multigrid.hpp"
#include "dist/solve/system.hpp"

namespace strake::detail {

/// Collective. An iteration is one graph, so its parts are timed apart from the solve. The
/// operators have room for one column; both of these may be null.
template <class T>
std::vector<Report::Phase> profile_of(System<T>& system, Preconditioner<T>* preconditioner,
                                      Multigrid<T>* multigrid, const Report& report);

}  // namespace strake::detail
