#include "dist/solve/fallback_solver.hpp"

#include <algorithm>

namespace strake::detail {
namespace {

Monitor numbered(const Monitor& monitor, std::size_t attempt, Device& device) {
  if (!monitor) return {};
  return [&monitor, &device, attempt](Progress now) {
    now.attempt = static_cast<int>(attempt);
    bool stops = false;
    run_callback("monitor", device, [&] { stops = monitor(now); });
    return stops;
  };
}

template <class T>
std::string advice_on(const Discretisation<T>& given, bool has_missed_modes) {
  if (given.gradient == nullptr && has_missed_modes) {
    return "multigrid misses local modes of this matrix, as it does for curl-curl; if it comes "
           "from edge elements, their discrete gradient and coordinates would help";
  }
  if (given.gradient != nullptr && given.vertices == nullptr)
    return "the coordinates of the vertices would help ams on a fine mesh";
  return "";
}

}  // namespace

template <class T>
Watched FallbackSolver<T>::watch(const SetUpLimits& limits, const std::function<void()>& body) {
  Watched watched = run_watched(comm_, limits, body);
  if (watched.stop) attempt_.reset();
  return watched;
}

template <class T>
void FallbackSolver<T>::make_plans() {
  attempt_.reset();
  const bool is_separate = &source_.problem != &system_.problem;
  if (!is_least_squares(options_.get("method")) && !system_.is_matrix_free())
    system_.problem.find_fixed_unknowns();
  if (is_separate) source_.problem.find_fixed_unknowns();
  const bool has_no_entries = source_.callback.apply || (system_.is_matrix_free() && !is_separate);
  plans_ = has_no_entries ? plans_for_callbacks(system_, source_.callback, options_)
                          : plans_for(system_, source_.problem, options_);
  are_plans_current_ = true;
  costs_.reset();
  if (plans_.size() > 1 && std::ranges::any_of(plans_, &Plan::is_exact))
    costs_.emplace(source_.problem);
}

template <class T>
void FallbackSolver<T>::expect(Count columns) {
  columns_ = columns;
  if (!attempt_ || !costs_ || keeps_preconditioner) return;
  has_chosen_plan_ = costs_->prefer_factors(plans_, plan_, columns, true);
  if (has_chosen_plan_) attempt_.reset();
}

template <class T>
std::optional<Stop> FallbackSolver<T>::prepare(const SetUpLimits& limits) {
  if (current_attempt(keeps_preconditioner) != nullptr) return {};
  const Watched watched = watch(limits, [&] {
    if (attempt_) return change_attempt([](Attempt<T>& attempt) { attempt.update(); });
    passed_over_.clear();
    FallbackPolicy start(plans_, has_chosen_plan_ ? plan_ : 0);
    if (!std::exchange(has_chosen_plan_, false)) make_plans();
    set_up(start, passed_over_);
  });
  setup_seconds = setup_seconds.value_or(0) + watched.seconds;
  if (!attempt_ && !watched.stop) fail(ErrorCode::out_of_memory, "{}", passed_over_.back().reason);
  return watched.stop;
}

template <class T>
std::optional<Stop> FallbackSolver<T>::prepare_for(System<T>& system, SetUpLimits limits) {
  const Stopwatch clock;
  if (std::optional<Stop> stop = prepare(limits)) return stop;
  // Only a kept preconditioner may have to be set up anew for the adjoint.
  if (attempt_->solves(system) || !attempt_->is_stale()) return {};
  limits.spent_seconds += clock.seconds();
  const auto turn = [&](Attempt<T>& attempt) { attempt.turn_to(system); };
  const Watched watched = watch(limits, [&] { change_attempt(turn); });
  setup_seconds = setup_seconds.value_or(0) + watched.seconds;
  return watched.stop;
}

template <class T>
Attempt<T>& FallbackSolver<T>::attempt() {
  prepare({});
  return *attempt_;
}

template <class T>
Attempt<T>* FallbackSolver<T>::current_attempt(bool keeps) const {
  if (!attempt_ || !attempt_->is_stale()) return attempt_.get();
  return keeps && attempt_->set_up().can_be_kept() ? attempt_.get() : nullptr;
}

template <class T>
void FallbackSolver<T>::set_up(FallbackPolicy& policy, std::vector<Report::Attempt>& attempts) {
  attempt_.reset();
  while (const std::optional<std::size_t> index = policy.plan()) {
    const Stopwatch clock;
    if (costs_) costs_->prefer_factors(plans_, *index, columns_, false);
    Plan& plan = plans_[*index];
    if (costs_ && plan.is_exact()) {
      costs_->choose_library(plan, columns_);
      costs_.reset();
    }
    try {
      comm_.collectively(
          [&] { attempt_ = std::make_unique<Attempt<T>>(system_, source_, plan.options); });
      plan_ = *index;
      plan.checks_by_cycle = attempt_->trusts_cycle();
      has_missed_modes_ = has_missed_modes_ || attempt_->misses_scalar_modes();
      return;
    } catch (const Error& error) {
      attempt_.reset();
      const bool has_fallback = policy.has_failed_before() || plan.precedes_smaller;
      if (error.code() != ErrorCode::out_of_memory || !has_fallback) throw;
      attempts.push_back({.method = plan.options.get("method"),
                          .precond = plan.options.get("precond"),
                          .details = "",
                          .residual = attempts.empty() ? 1 : attempts.back().residual,
                          .seconds = {comm_.max(clock.seconds()), 0},
                          .reason = error.what()});
      policy.pass_over();
    }
  }
}

template <class T>
void FallbackSolver<T>::change_attempt(const std::function<void(Attempt<T>&)>& body) {
  std::unique_ptr<Attempt<T>> held = std::move(attempt_);
  comm_.collectively([&] { body(*held); });
  attempt_ = std::move(held);
}

template <class T>
void FallbackSolver<T>::take_new_values(bool affects_preconditioner,
                                        const std::function<bool()>& update_problems) {
  const Stopwatch clock;
  std::unique_ptr<Attempt<T>> held = std::move(attempt_);  // It is lost if this fails.
  are_plans_current_ = false;
  if (costs_ && affects_preconditioner) costs_->note_new_values(plans_[plan_]);
  comm_.collectively([&] {
    if (!update_problems()) held.reset();
    if (held) affects_preconditioner ? held->mark_stale() : held->update_system();
  });
  attempt_ = std::move(held);
  setup_seconds = setup_seconds.value_or(0) + comm_.max(clock.seconds());
}

template <class T>
std::function<void()> FallbackSolver<T>::move_on(FallbackPolicy& policy, const Result& result,
                                                 std::vector<Report::Attempt>& attempts) {
  const bool has_failed =
      result.method_failed || (result.status == Status::stagnated && !result.is_at_floor);
  if (has_failed && attempt_->is_stale()) {
    policy.repeat(result);  // The kept preconditioner no longer suits the matrix.
    return [this] { change_attempt([](Attempt<T>& attempt) { attempt.update(); }); };
  }
  if (result.method_failed && plans_.size() > 1 && !are_plans_current_) {
    policy.start_over(result);  // The plans were made for other values.
    return [this, &policy, &attempts] {
      make_plans();
      set_up(policy, attempts);
    };
  }
  if (costs_ && result.was_too_slow && costs_->deserves_more(plans_[plan_], columns_)) {
    policy.repeat(result);
    return {};
  }
  if (costs_) costs_->note_attempt(plans_[plan_], result.iterations, columns_, !has_failed);
  policy.end_attempt(result);
  if (!policy.plan() || policy.plan() == plan_) return {};
  return [this, &policy, &attempts] { set_up(policy, attempts); };
}

template <class T>
Result FallbackSolver<T>::run_attempt(System<T>& system, MultiVectorView<const Wide<T>> b,
                                      MultiVectorView<T> x, const SolveRequest<T>& request) {
  if (!attempt_->solves(system))
    change_attempt([&](Attempt<T>& attempt) { attempt.turn_to(system); });
  Result result = plans_[plan_].turn == Turn::last ? attempt_->solve_afresh(b, x, request)
                                                   : attempt_->solve(b, x, request);
  const bool may_be_bloated = result.status == Status::converged ||
                              (result.status == Status::singular && result.method_failed);
  if (may_be_bloated && plans_.back().turn == Turn::last)
    attempt_->reject_if_bloated(b, x, request.tolerances, result);
  return result;
}

template <class T>
Report FallbackSolver<T>::solve(System<T>& system, MultiVectorView<const Wide<T>> b,
                                MultiVectorView<T> x, const SolveRequest<T>& request) {
  attempt();
  const Stopwatch clock;
  Report report;
  report.attempts = passed_over_;
  double attempt_setup_seconds = setup_seconds.value_or(0);
  FallbackPolicy policy(plans_, plan_);
  std::optional<Stop> stop;
  while (policy.plan() && !stop) {
    const Stopwatch solving;
    SolveRequest<T> now = request;
    now.tolerances.is_guess = request.tolerances.is_guess && policy.iterations() == 0;
    now.limits.budget = policy.budget();
    if (now.limits.budget && costs_) now.limits.budget = costs_->budget(plans_[plan_], b.columns);
    now.limits.spent_iterations += policy.iterations();
    now.limits.spent_seconds += clock.seconds();
    now.monitor = numbered(request.monitor, report.attempts.size(), system.space.device());
    const Result result = run_attempt(system, b, x, now);
    attempt_->set_up().describe(report);
    report.options.set("rtol", request.tolerances.rtol);
    // A named rtol would not give way to rounding, and the options must reproduce the result.
    if (result.is_at_floor && !request.tolerances.is_rtol_named) report.options.set("rtol", "auto");
    report.seconds.solve = comm_.max(solving.seconds());
    report.attempts.push_back({.method = report.method,
                               .precond = report.precond,
                               .details = attempt_->set_up().details(),
                               .iterations = result.iterations,
                               .residual = result.residual,
                               .seconds = {attempt_setup_seconds, report.seconds.solve},
                               .reason = result.status == Status::converged ? "" : result.message});
    const std::function<void()> next_set_up = move_on(policy, result, report.attempts);
    if (!next_set_up) continue;
    // A job may be killed in a library's factorisation, where it cannot save its progress.
    if (request.saver != nullptr && (costs_ || plans_[policy.plan().value_or(0)].is_exact()))
      request.saver->take(x, false);
    SetUpLimits limits = set_up_limits(request);
    limits.spent_seconds += clock.seconds();
    const Watched watched = watch(limits, next_set_up);
    attempt_setup_seconds = watched.seconds;
    stop = watched.stop;
  }
  policy.conclude(report);
  if (stop) {
    report.status = stop->status;
    report.message = stop->message;
  }
  report.advice = advice_on(source_.problem.given, has_missed_modes_);
  report.seconds.setup =
      setup_seconds.value_or(0) + std::max(comm_.max(clock.seconds()) - report.seconds.solve, 0.0);
  const bool has_moved = report.attempts.size() > passed_over_.size() + 1;
  report.reused_setup = !std::exchange(setup_seconds, std::nullopt) && !has_moved;
  if (attempt_ && b.columns == 1 && options_.get("profile") == "true")
    report.profile = attempt_->profile(report);
  // A later b may suit an earlier plan, and must not start from the last resort.
  if (has_moved && report.status != Status::converged) attempt_.reset();
  return report;
}

#define STRAKE_INSTANTIATE(T) template class FallbackSolver<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
