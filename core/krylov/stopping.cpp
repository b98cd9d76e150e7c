#include "core/krylov/stopping.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/krylov/correction.hpp"

namespace strake::detail {
namespace {

/// The share of the residual that a run may leave, for another run to be worth it.
double worthwhile_share(Halt halt) {
  if (halt == Halt::basis_full) return 1 - 1e-6;  // Slow progress is left to the milestones.
  return halt == Halt::on_target ? 0.8 : 0.5;
}

}  // namespace

Count patience_for(Count rows, bool has_plateaus) {
  const Count usual = std::max<Count>(5 * std::min<Count>(rows, 4000), 1000);
  return has_plateaus ? std::max(usual, rows) : usual;
}

Stopping::Stopping(const Limits& limits, Count patience, double epsilon, double rhs_norm,
                   double residual_norm)
    : limits_(limits),
      patience_(patience),
      epsilon_(epsilon),
      rhs_norm_(rhs_norm),
      tolerance_(std::max(limits.rtol * rhs_norm, limits.atol)),
      first_residual_(residual_norm),
      residual_(residual_norm),
      milestone_(residual_norm) {}

bool Stopping::wants_run() const {
  return !has_converged() && !stuck_ && !out_of_time_ && iterations_ < limits_.max_iterations;
}

double Stopping::scale() const { return scale_to_one(residual_); }

Control Stopping::next_run() const {
  const double start = residual_ * scale();
  // Once the recurrence has flattered, aim low enough for a gain to show.
  const double goal = fell_short_ ? std::min(tolerance_ / 2, residual_ / 4) : tolerance_;
  return {.gate = 0,
          .at_best = true,
          .just_left_best = false,
          .steps = 0,
          .step_limit = limits_.max_iterations - iterations_,
          .patience = patience_,
          .milestone_step = 0,
          .milestone = start,
          .estimate = start,
          .best = start,
          .target = std::max(goal * scale(), epsilon_ * start),
          .ceiling = start / epsilon_};
}

bool Stopping::end_run(const Control& control, double residual_norm) {
  iterations_ += control.steps;
  last_halt_ = control.halt();
  fell_short_ = fell_short_ || last_halt_ == Halt::on_target;
  const double share = residual_norm / residual_;
  const bool is_better = residual_norm < residual_;
  if (is_better) residual_ = residual_norm;
  if (residual_ < kProgressFactor * milestone_) {
    milestone_ = residual_;
    milestone_iteration_ = iterations_;
  }
  const bool was_cut_short = last_halt_ == Halt::out_of_steps || last_halt_ == Halt::running;
  stuck_ = !was_cut_short && (!(share < worthwhile_share(last_halt_)) ||
                              iterations_ - milestone_iteration_ >= patience_);
  return is_better;
}

bool Stopping::wants_floor() const {
  return !has_converged() && (stuck_ || last_halt_ == Halt::on_target);
}

void Stopping::note_floor(double floor) {
  floor_ = std::max(floor, epsilon_ / 2 * rhs_norm_);
  // The floor is rough, so a tolerance near it is still tried for.
  stuck_ = stuck_ || (residual_ <= floor_ && 100 * tolerance_ < residual_);
}

Outcome Stopping::why_stuck() const {
  Outcome outcome{Status::stagnated, iterations_, residual_ / rhs_norm_, "", false};
  if (residual_ <= 4 * floor_) {
    outcome.message = fmt::format(
        "rounding keeps the residual at {:.1e}, above the tolerance of {:.1e}; the floor for this "
        "system is about {:.1e}",
        outcome.residual, tolerance_ / rhs_norm_, std::max(floor_, residual_) / rhs_norm_);
    return outcome;
  }
  outcome.method_failed = true;
  if (last_halt_ == Halt::on_target) {
    outcome.message = fmt::format(
        "rounding in the iteration keeps the residual at {:.1e}; the floor for this system is "
        "about {:.1e}",
        outcome.residual, floor_ / rhs_norm_);
    return outcome;
  }
  if (last_halt_ == Halt::indefinite || last_halt_ == Halt::breakdown) {
    outcome.status = Status::breakdown;
    outcome.message = last_halt_ == Halt::indefinite
                          ? "the matrix does not act as a definite one"
                          : "the method found no new direction to search in";
  } else {
    outcome.message = last_halt_ == Halt::diverged ? "the iteration diverged from its best residual"
                                                   : "the residual has stopped falling";
  }
  if (tolerance_ < floor_) {
    outcome.message += fmt::format(
        " (and the tolerance is below the rounding floor of {:.1e} or more)", floor_ / rhs_norm_);
  }
  return outcome;
}

Outcome Stopping::outcome() const {
  if (stuck_ && !has_converged()) return why_stuck();
  Outcome outcome{Status::converged, iterations_, residual_ / rhs_norm_, "", false};
  if (has_converged()) return outcome;
  if (iterations_ >= limits_.max_iterations) {
    outcome.status = Status::iteration_limit;
    outcome.message = fmt::format("the limit of {} iterations was reached", limits_.max_iterations);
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
