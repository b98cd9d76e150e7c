// The fallback sequence: the trees of options that "auto" tries, in the order of their expected
// cost. docs/choosing.md explains them.
#pragma once

#include <strake/options.hpp>

#include <optional>
#include <vector>

#include "dist/solve/system.hpp"

namespace strake::detail {

/// When a plan is tried, once those before it have failed.
enum class Turn {
  always,
  /// It is weaker than those before it, so not if one of them was on its way and merely slow.
  unless_slow,
  after_breakdown,
  without_factors,  ///< Unless there has been a direct solve.
  last,             ///< That, or if the matrix seems singular. It starts from zero.
};

struct Plan {
  Options options;              ///< With a method and a preconditioner.
  std::optional<Count> budget;  ///< See Limits.
  Turn turn;
  bool precedes_smaller = false;  ///< If it does not fit in memory, a later plan may.
  /// The direct plan has been moved ahead of it, so it is tried only if the factors do not fit.
  bool is_overtaken = false;
  Count least_budget = 0;  ///< The budget for a small matrix.
  double work = 1;         ///< What a product costs with its preconditioner, in plain products.
  /// Its set-up has shown that it needs no second solve for the error.
  bool checks_by_cycle = false;

  /// Whether it factorises the whole matrix.
  [[nodiscard]] bool is_exact() const;
};

/// Collective. There is at least one plan, and what `asked` names is the same in all. `source` is
/// what the preconditioner is built from.
template <class T>
std::vector<Plan> plans_for(System<T>& system, Problem<T>& source, const Options& asked);

/// Collective. The same where the preconditioner is a callback, or there is none because the
/// operator is one. Only the method is then open.
template <class T>
std::vector<Plan> plans_for_callbacks(System<T>& system, const CallersFunction<T>& preconditioner,
                                      const Options& asked);

}  // namespace strake::detail
