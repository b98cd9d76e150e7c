#include "core/krylov/stopping.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/krylov/correction.hpp"

namespace strake::detail {
namespace {

/// Another run is worthwhile only if the last one multiplied the true residual by less than this.
/// The values are heuristic. A run that broke down or stalled must halve the residual, which is
/// also the gain that LAPACK's dgerfs asks of a refinement step. Less is asked of a run that met
/// its target, since it may have started close to it.
double required_reduction(Halt halt) {
  // Almost any gain justifies a GMRES restart. The test for stagnation catches slow progress.
  if (halt == Halt::basis_full) return 1 - 1e-6;
  return halt == Halt::on_target ? 0.8 : 0.5;
}

}  // namespace

Count stagnation_window_for(Count rows, bool has_plateaus) {
  // A Krylov method needs at most n steps in exact arithmetic, and the factor 5 allows for the
  // delay from rounding. The heuristic bounds of 1,000 and 20,000 steps keep a small system from
  // being abandoned early, and a large one from stagnating for long.
  const Count usual = std::max<Count>(5 * std::min<Count>(rows, 4000), 1000);
  return has_plateaus ? std::max(usual, rows) : usual;
}

Stopping::Stopping(const Limits& limits, const Target& target, Goal goal, Count patience,
                   double epsilon, ResidualNorms first)
    : limits_(limits),
      most_iterations_(target.most_iterations),
      goal_(goal),
      patience_(patience),
      epsilon_(epsilon),
      reference_(target.reference),
      tolerance_(target.residual * target.reference),
      gradient_tolerance_(goal == Goal::least_squares ? target.gradient : 4 * epsilon),
      first_residual_(first.residual),
      residual_(first.residual),
      gradient_(first.gradient),
      milestone_(first.residual) {}

bool Stopping::wants_run() const {
  return !has_converged() && !is_least_squares_solution() && !stuck_ && !cut_short_ &&
         iterations_ < limits_.iterations_left();
}

double Stopping::scale() const { return scale_to_one(residual_); }

/// The residual may stay level for the first quarter of the budget. After that it must stay below
/// the geometric sequence that reaches the tolerance at the end of the budget.
void Stopping::set_required_rate(Control& control) const {
  control.progress_bound = std::numeric_limits<double>::infinity();
  control.required_rate = 1;
  if (!limits_.budget) return;
  const auto budget = static_cast<double>(*limits_.budget);
  const double reduction = std::max(tolerance_ / first_residual_, epsilon_);
  control.required_rate = std::pow(reduction, 1 / (0.75 * budget));
  control.progress_bound =
      first_residual_ * scale() *
      std::pow(control.required_rate, static_cast<double>(iterations_) - 0.25 * budget);
}

Control Stopping::next_run() const {
  // If a recurrence has underestimated the true residual, restart with a tighter target. Half the
  // tolerance leaves a margin for the same drift, and a quarter of the current residual makes the
  // gain large enough to pass required_reduction. No run can gain more than a factor ε.
  const auto run_target = [&](double tolerance, double now) {
    return std::max(has_drifted_ ? std::min(tolerance / 2, now / 4) : tolerance, epsilon_ * now);
  };
  const double start = residual_ * scale();
  Control control{};
  control.at_best = true;
  control.step_limit = limits_.iterations_left() - iterations_;
  if (most_iterations_)
    control.step_limit = std::min(control.step_limit, *most_iterations_ - iterations_);
  control.patience = patience_;
  control.start = control.progress = control.milestone = control.estimate = control.best = start;
  control.target = run_target(tolerance_ * scale(), start);
  control.divergence_bound = start / epsilon_;
  control.gradient_milestone = gradient_;
  control.gradient_target = run_target(gradient_tolerance_, gradient_);
  set_required_rate(control);
  return control;
}

Progress Stopping::progress(Count column, const Control& control) const {
  return {column, limits_.spent_iterations + iterations_ + control.steps,
          control.estimate / scale() / reference_};
}

bool Stopping::end_run(const Control& control, ResidualNorms candidate) {
  iterations_ += control.steps;
  last_halt_ = control.halt();
  if (iterations_ == most_iterations_ && iterations_ < limits_.iterations_left())
    last_halt_ = Halt::too_slow;
  has_drifted_ = has_drifted_ || last_halt_ == Halt::on_target;
  // Near a least-squares solution the residual changes by less than its rounding error, for which
  // 16ε is allowed. The gradient then decides whether the candidate is better.
  const bool is_no_larger = candidate.residual <= (1 + 16 * epsilon_) * residual_;
  const double reduction =
      std::min(candidate.residual / residual_, is_no_larger ? candidate.gradient / gradient_ : 1);
  if (reduction < 1) {
    if (candidate.gradient < kProgressFactor * gradient_) milestone_iteration_ = iterations_;
    residual_ = candidate.residual;
    gradient_ = candidate.gradient;
  }
  if (residual_ < kProgressFactor * milestone_) {
    milestone_ = residual_;
    milestone_iteration_ = iterations_;
  }
  const bool was_cut_short = last_halt_ == Halt::out_of_steps || last_halt_ == Halt::running;
  stuck_ = !was_cut_short &&
           (last_halt_ == Halt::too_slow || !(reduction < required_reduction(last_halt_)) ||
            iterations_ - milestone_iteration_ >= patience_);
  return reduction < 1;
}

bool Stopping::wants_floor() const {
  return !has_converged() && (stuck_ || last_halt_ == Halt::on_target);
}

void Stopping::note_floor(double floor) {
  floor_ = std::max(floor, epsilon_ / 2 * first_residual_);
  // Rounding x changes r by up to the floor, so a relative gradient below floor / ‖r‖ cannot be
  // resolved. The cap of ε^¾ keeps an ill-conditioned matrix from being called singular too soon.
  if (goal_ == Goal::system_by_least_squares)
    gradient_tolerance_ = std::min(4 * (epsilon_ + floor_ / residual_), std::pow(epsilon_, 0.75));
  // The floor is a pessimistic estimate, so a tolerance within a factor 100 is still attempted.
  stuck_ = stuck_ || (residual_ <= floor_ && 100 * tolerance_ < residual_);
}

std::string Stopping::why_failed() const {
  if (last_halt_ == Halt::too_slow) {
    return fmt::format("it was not on course to converge within {} iterations",
                       most_iterations_.value_or(limits_.budget.value_or(0)));
  }
  if (goal_ == Goal::least_squares) {
    return fmt::format(
        "|A'r| / (|A| |r|) has stopped falling at {:.1e}, above its target of {:.1e}", gradient_,
        gradient_tolerance_);
  }
  if (last_halt_ == Halt::on_target) {
    return fmt::format(
        "rounding in the iteration keeps the residual at {:.1e}; the floor for this system is "
        "about {:.1e}",
        residual_ / reference_, floor_ / reference_);
  }
  std::string why = "the residual has stopped falling";
  if (last_halt_ == Halt::indefinite) why = "the matrix does not act as a definite one";
  if (last_halt_ == Halt::breakdown) why = "the method found no new direction to search in";
  if (last_halt_ == Halt::diverged) why = "the iteration diverged from its best residual";
  if (tolerance_ >= floor_) return why;
  return fmt::format("{} (and the tolerance is below the rounding floor of {:.1e} or more)", why,
                     floor_ / reference_);
}

Outcome Stopping::why_stuck() const {
  Outcome outcome{Status::stagnated, iterations_, residual_ / reference_, ""};
  outcome.gradient = gradient_;
  if (residual_ <= 4 * floor_) {
    outcome.message = fmt::format(
        "rounding keeps the residual at {:.1e}, above the tolerance of {:.1e}; the floor for this "
        "system is about {:.1e}",
        outcome.residual, tolerance_ / reference_, std::max(floor_, residual_) / reference_);
  } else if (is_least_squares_solution()) {
    outcome.status = Status::singular;
    outcome.message = fmt::format(
        "the matrix is singular to rounding, and b is inconsistent: x is a least-squares solution, "
        "whose residual is {:.1e}",
        outcome.residual);
  } else {
    // A breakdown that follows a tenth of the patience without progress is reported as stagnation,
    // since accumulated rounding error is then its likely cause.
    const bool was_converging = 10 * (iterations_ - milestone_iteration_) < patience_;
    const bool broke_down =
        last_halt_ == Halt::indefinite || (last_halt_ == Halt::breakdown && was_converging);
    outcome.status = broke_down ? Status::breakdown : Status::stagnated;
    outcome.message = why_failed();
    outcome.method_failed = true;
    outcome.was_too_slow = last_halt_ == Halt::too_slow;
  }
  return outcome;
}

Outcome Stopping::outcome() const {
  if ((stuck_ || is_least_squares_solution()) && !has_converged()) return why_stuck();
  Outcome outcome{Status::converged, iterations_, residual_ / reference_, ""};
  outcome.gradient = gradient_;
  if (has_converged()) return outcome;
  if (iterations_ >= limits_.iterations_left()) {
    outcome.status = Status::iteration_limit;
    outcome.message = fmt::format("the limit of {} iterations was reached", limits_.max_iterations);
  } else if (cut_short_ == Status::interrupted) {
    outcome.status = Status::interrupted;
    outcome.message = "the solve was stopped";
  } else {
    outcome.status = Status::time_limit;
    outcome.message =
        fmt::format("the time limit of {} s was reached", limits_.seconds.value_or(0));
  }
  if (iterations_ > 0 && residual_ == first_residual_) {
    outcome.message += " before any iterate had a smaller residual than the initial guess";
  }
  return outcome;
}

}  // namespace strake::detail
