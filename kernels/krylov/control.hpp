// The stopping test that all methods share. It runs on the device, so a step never waits for the
// host.
#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

/// Why a run of steps ended.
enum class Halt : int {
  running = 0,
  on_target,  ///< The recurrence's residual met the target. The driver then checks the true one.
  out_of_steps,
  basis_full,
  no_progress,
  too_slow,
  diverged,
  indefinite,
  breakdown,
};

/// A residual counts as progress, and becomes the new milestone, if it is below this factor times
/// the last one. The value is heuristic: it ignores small fluctuations, but accepts slow
/// convergence.
constexpr double kProgressFactor = 0.9;

/// The state of the stopping test for one right-hand side. Its residual norms are those of the
/// scaled system that the run solves.
struct Control {
  int stop_flag;        ///< A Halt. Once it is set, every kernel of a step returns at once.
  bool at_best;         ///< The latest residual is the smallest so far.
  bool just_left_best;  ///< The one before the latest is the smallest so far.
  bool keeps_last;      ///< The latest iterate counts as the best, whatever its residual.
  Count steps;
  Count step_limit;
  Count patience;  ///< The most steps without progress.
  Count milestone_step;
  double milestone;
  double estimate;  ///< The latest residual, from the method's recurrence.
  double best;
  double target;
  double divergence_bound;  ///< start / ε, beyond which rounding errors exceed the first residual.
  double start;
  /// The smallest residual so far, or `start` times the method's estimate of its relative error if
  /// that is smaller.
  double progress;
  /// `progress` must stay below this bound, which is multiplied by `required_rate` in each step.
  double progress_bound;
  double required_rate;
  double gradient_milestone;  ///< These two are for least squares; see ResidualNorms.
  double gradient_target;

  /// The state of an unused column, which has already stopped.
  static STRAKE_HD Control idle() {
    Control control{};
    control.stop_flag = static_cast<int>(Halt::out_of_steps);
    control.at_best = true;
    return control;
  }

  [[nodiscard]] STRAKE_HD Halt halt() const { return static_cast<Halt>(stop_flag); }

  /// Records an estimate of the relative error, from a method that minimises a norm of the error.
  STRAKE_HD void note_relative_error(double relative_error) {
    if (relative_error * start < progress) progress = relative_error * start;
  }

  /// Ends a step. `failure` is the method's own reason, if any, why it cannot take another.
  STRAKE_HD void end_step(double residual, Halt failure = Halt::running) {
    ++steps;
    estimate = residual;
    const bool improved = residual < (keeps_last ? divergence_bound : best);
    just_left_best = at_best && !improved;
    at_best = improved;
    if (improved) best = residual;
    if (best < progress) progress = best;
    if (residual < kProgressFactor * milestone) {
      milestone = residual;
      milestone_step = steps;
    }
    progress_bound *= required_rate;
    stop_flag = static_cast<int>(stopping_test(failure));
  }

  STRAKE_HD void end_least_squares_step(double residual, double gradient) {
    if (gradient < kProgressFactor * gradient_milestone) {
      gradient_milestone = gradient;
      milestone_step = steps + 1;
    }
    end_step(residual, gradient <= gradient_target ? Halt::on_target : Halt::running);
  }

  [[nodiscard]] STRAKE_HD Halt stopping_test(Halt failure) const {
    if (estimate <= target) return Halt::on_target;
    if (failure != Halt::running) return failure;
    if (!(estimate < divergence_bound)) return Halt::diverged;
    if (steps >= step_limit) return Halt::out_of_steps;
    if (progress > progress_bound) return Halt::too_slow;
    return steps - milestone_step >= patience ? Halt::no_progress : Halt::running;
  }
};

/// Returns the quotient, or zero if it is not finite. A breakdown then gives a step of length zero,
/// which leaves the iterate intact.
template <class T>
STRAKE_HD T quotient_or_zero(Wide<T> numerator, Wide<T> denominator) {
  const T quotient = static_cast<T>(numerator / denominator);
  return is_finite(quotient) ? quotient : T{};
}

/// Keeps the best iterate of a method whose residual can rise. The update of x is delayed by one
/// step, so the new residual is known before x is overwritten. A copy is needed only when that
/// residual is the first to be worse, which never happens while the residual falls.
template <class T>
struct LaggingIterate {
  const Control* control;
  T* x;
  T* best;
  bool at_best = false;
  bool just_left_best = false;

  STRAKE_HD void prepare() {
    at_best = control->at_best;
    just_left_best = control->just_left_best;
  }

  STRAKE_HD void advance(Count i, T old, T update) const {
    if (just_left_best) best[i] = old;
    x[i] = old + update;
  }

  /// Leaves the best iterate of the run in x.
  STRAKE_HD void conclude(Count i, T update) const {
    if (at_best) {
      x[i] += update;
    } else if (!just_left_best) {
      x[i] = best[i];
    }
  }
};

/// Ends a run whose pending update is x += step·direction, for a real step. A null `step` stands
/// for 1.
template <class T>
struct ConcludeStep {
  const double* step;
  LaggingIterate<T> x;
  const T* direction;
  Real<T> length = 1;

  STRAKE_HD bool prepare() {
    x.prepare();
    if (step != nullptr) length = static_cast<Real<T>>(*step);
    return true;
  }
  STRAKE_HD void operator()(Count i) const { x.conclude(i, length * direction[i]); }
};

}  // namespace strake::detail
