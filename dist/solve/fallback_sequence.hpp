// The plans that "auto" tries. docs/choosing.md explains them.
#pragma once

#include <strake/options.hpp>

#include <optional>
#include <vector>

#include "dist/solve/system.hpp"

namespace strake::detail {

/// When a plan is tried, once those before it have failed.
enum class Turn {
  always,
  after_breakdown,
  without_factors,  ///< Unless there has been a direct solve.
  last,             ///< That, or if the matrix seems singular. It starts from zero.
};

struct Plan {
  Options options;              ///< With a method and a preconditioner.
  std::optional<Count> budget;  ///< See Limits.
  Turn turn;
};

/// Collective. From the cheapest; there is at least one. What `asked` names is the same in all.
template <class T>
std::vector<Plan> plans_for(Inspection<T>& inspection, const Options& asked,
                            bool has_near_nullspace);

/// Collective. For a system with callbacks, where only the method is open.
template <class T>
std::vector<Plan> plans_for(System<T>& system, const Options& asked);

}  // namespace strake::detail
