#include "dist/solve/fallback_policy.hpp"

#include <cmath>

#include "dist/direct/mumps.hpp"
#include "dist/solve/diagnosis.hpp"

namespace strake::detail {

std::optional<Count> FallbackPolicy::budget() const {
  const bool is_only_hope =
      !next_after(current_.value_or(0)) && !most_promising_ && !seems_singular() && !at_floor_;
  return is_resumed_ || is_only_hope ? std::nullopt : plans_[current_.value_or(0)].budget;
}

void FallbackPolicy::end_attempt(const Result& outcome) {
  const Plan& plan = plans_[current_.value_or(0)];
  const double before =
      has_failed_before() ? last_.residual_where_tried.value_or(last_.residual) : 1;
  iterations_ += outcome.iterations;
  last_ = outcome;
  const bool is_at_floor = outcome.status == Status::stagnated && !outcome.method_failed;
  if (outcome.status == Status::singular) singular_ = outcome.message;
  if (is_at_floor) at_floor_ = outcome.message;
  if (outcome.is_at_floor) singular_.reset();
  // Only the verdict can tell that no plan would do better than an iterate at the floor.
  if (outcome.is_at_floor || (!outcome.method_failed && !is_at_floor)) {
    current_.reset();
    return;
  }
  has_factorised_ = has_factorised_ || plan.is_exact();
  has_broken_down_ = has_broken_down_ || outcome.status == Status::breakdown;
  if (outcome.was_too_slow && plan.turn != Turn::last) {
    const double reached = outcome.residual_where_tried.value_or(outcome.residual);
    // Conjugate gradients lower the error at every step, whatever the residual does.
    was_on_its_way_ =
        was_on_its_way_ || plan.options.get("method") == "cg" || 10 * reached < before;
    // The pace is the digits that it would gain within its budget, and all budgets cost alike.
    const double pace = std::log(before / reached) * static_cast<double>(plan.budget.value_or(0)) /
                        static_cast<double>(outcome.iterations);
    if (!most_promising_ || pace >= best_pace_) {
      most_promising_ = current_;
      best_pace_ = pace;
    }
  }
  advance();
}

std::optional<std::size_t> FallbackPolicy::next_after(std::size_t plan) const {
  while (++plan < plans_.size()) {
    if (has_come(plans_[plan].turn) && !(plans_[plan].is_overtaken && has_factorised_)) return plan;
  }
  return {};
}

bool FallbackPolicy::has_come(Turn turn) const {
  switch (turn) {
    case Turn::always:
      return true;
    case Turn::unless_slow:
      return !was_on_its_way_;
    case Turn::after_breakdown:
      return has_broken_down_;
    case Turn::without_factors:
      return !has_factorised_;
    case Turn::last:
      break;
  }
  return !has_factorised_ || seems_singular();
}

/// Where there has been no direct solve, the best of the slow plans gets all the time that it needs
/// before the last.
void FallbackPolicy::advance() {
  if (!std::exchange(is_resumed_, false)) highest_ = current_.value_or(0);
  current_ = next_after(highest_);
  if ((!current_ || plans_[*current_].turn == Turn::last) && most_promising_ && !has_factorised_) {
    current_ = std::exchange(most_promising_, std::nullopt);
    is_resumed_ = true;
  }
}

std::string FallbackPolicy::advice(const Options& options) const {
  if (has_factorised_) return "try a larger rtol, or check the matrix for errors";
  if (plans_.back().turn != Turn::last) return "try a stronger preconditioner, or auto";
  if (options.get("no_direct") == "true") return "allow the method direct, or a larger fill_limit";
  return has_mumps() ? "try more ranks or memory, so that the method direct fits"
                     : "try a build with MUMPS, or a larger fill_limit";
}

void FallbackPolicy::conclude(Report& report) const {
  report.iterations = iterations_;
  report.residual = last_.residual;
  report.backward_error = last_.backward_error;
  if (last_.error_estimate < kUnknown) report.error_estimate = last_.error_estimate;
  report.checks = last_.checks;
  report.status = last_.status;
  report.message = last_.message;
  if (last_.status == Status::converged || last_.status == Status::interrupted ||
      report.attempts.size() == 1)
    return;
  const bool is_at_limit =
      last_.status == Status::iteration_limit || last_.status == Status::time_limit;
  if (singular_) {
    report.status = Status::singular;
    report.message = *singular_;
  } else if (at_floor_ && !is_at_limit) {
    report.status = Status::stagnated;
    report.message = *at_floor_;
  } else if (last_.method_failed) {
    report.message = "no plan has converged: ";
    for (const Report::Attempt& attempt : report.attempts) {
      report.message += fmt::format("with {} and {}, {}; ", attempt.method, attempt.precond,
                                    attempt.reason.substr(0, attempt.reason.find("; try")));
    }
    report.message += advice(report.options);
  }
}

}  // namespace strake::detail
