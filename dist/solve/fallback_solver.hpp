#pragma once

#include <memory>
#include <vector>

#include "dist/runtime/set_up_watch.hpp"
#include "dist/solve/attempt.hpp"
#include "dist/solve/fallback_policy.hpp"
#include "dist/solve/plan_costs.hpp"

namespace strake::detail {

template <class T>
SetUpLimits set_up_limits(const SolveRequest<T>& request) {
  return {request.limits.seconds, request.limits.spent_seconds, request.stop_check};
}

/// Sets up the first plan that suits the system, and moves to later ones as solves need them. The
/// system and the options must outlive it. All calls are collective.
template <class T>
class FallbackSolver {
 public:
  FallbackSolver(System<T>& system, PreconditionerSource<T> source, const Options& options)
      : system_(system),
        comm_(system.matrix.runtime.comm()),
        source_(std::move(source)),
        options_(options) {}

  /// Comes before the set-up for a solve. It drops the attempt if factors would now cost less.
  void expect(Count columns);
  /// Sets up the first plan if there is no attempt, or else brings a preconditioner of older values
  /// up to date, unless it is to be kept and can be. After a stop there is no attempt.
  std::optional<Stop> prepare(const SetUpLimits& limits);
  /// The same for solves with `system`, which is the first one or its adjoint.
  std::optional<Stop> prepare_for(System<T>& system, SetUpLimits limits);
  /// The present plan's, which it prepares with no limits.
  Attempt<T>& attempt();
  /// Local. The present attempt, or null if there is none or it has yet to take up new values.
  [[nodiscard]] Attempt<T>* current_attempt(bool keeps) const;

  /// Runs `update_problems`, which returns false if their fixed unknowns have changed. The choices
  /// that were made stand until a solve fails.
  void take_new_values(bool affects_preconditioner, const std::function<bool()>& update_problems);

  /// `system` is the first one or its adjoint. It fills in what depends on the plans. The first
  /// set-up can be stopped only if prepare() has made it.
  Report solve(System<T>& system, MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
               const SolveRequest<T>& request);

  /// Spent since the last solve; none if nothing has been set up.
  std::optional<double> setup_seconds;
  bool keeps_preconditioner = false;

 private:
  void make_plans();
  /// The policy's plan, or the first after it that fits in memory. Notes the others in `attempts`.
  void set_up(FallbackPolicy& policy, std::vector<Report::Attempt>& attempts);
  /// Runs body(attempt). If that fails, the attempt is lost.
  void change_attempt(const std::function<void(Attempt<T>&)>& body);
  Result run_attempt(System<T>& system, MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                     const SolveRequest<T>& request);
  /// Tells the policy the result. Returns the set-up that must follow, if any must.
  std::function<void()> move_on(FallbackPolicy& policy, const Result& result,
                                std::vector<Report::Attempt>& attempts);
  /// Runs a set-up. If that is stopped, the attempt is lost.
  Watched watch(const SetUpLimits& limits, const std::function<void()>& body);

  System<T>& system_;
  HostCommunicator& comm_;
  PreconditionerSource<T> source_;
  const Options& options_;
  std::vector<Plan> plans_;
  std::size_t plan_ = 0;
  std::optional<PlanCosts<T>> costs_;  ///< Only while a direct plan lies ahead.
  Count columns_ = 1;                  ///< Of the latest solve.
  bool has_chosen_plan_ = false;       ///< The next set-up is of plan_, and not of new plans.
  bool are_plans_current_ = true;      ///< They were made for the present values.
  /// Of that plan; null if the next solve must start afresh.
  std::unique_ptr<Attempt<T>> attempt_;
  std::vector<Report::Attempt> passed_over_;
  bool has_missed_modes_ = false;  ///< Multigrid has, in a matrix that may be curl-curl.
};

}  // namespace strake::detail
