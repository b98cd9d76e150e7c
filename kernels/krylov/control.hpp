// The stop test, which lives on the device and is the same for every method.
#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

/// Why a run of steps ended.
enum class Halt : int {
  running = 0,
  on_target,  ///< The recurrence says so; only the recomputed residual counts.
  out_of_steps,
  basis_full,
  no_progress,
  too_slow,
  diverged,
  indefinite,
  breakdown,
};

/// Progress is a residual this far below the last milestone.
constexpr double kProgressFactor = 0.9;

/// Residual norms here are those of the scaled system that the run solves.
struct Control {
  int stop_flag;  ///< A Halt. Once it is set, every kernel of a step returns at once.
  bool at_best;
  bool just_left_best;
  Count steps;
  Count step_limit;
  Count patience;  ///< The most steps without progress.
  Count milestone_step;
  double milestone;
  double estimate;
  double best;
  double target;
  double ceiling;
  double start;
  /// The least residual so far or, if that is less, `start` times the method's own measure of
  /// error.
  double progress;
  double allowed;  ///< `progress` must keep below it, while it shrinks by `pace` each step.
  double pace;
  double gradient_milestone;  ///< These two are for least squares; see Misfit.
  double gradient_target;

  /// For a place in the block that has no right-hand side.
  static Control idle() {
    Control control{};
    control.stop_flag = static_cast<int>(Halt::out_of_steps);
    control.at_best = true;
    return control;
  }

  [[nodiscard]] STRAKE_HD Halt halt() const { return static_cast<Halt>(stop_flag); }

  /// For a method that minimises something other than the residual: the share of it that is left.
  STRAKE_HD void note_share_left(double share) {
    if (share * start < progress) progress = share * start;
  }

  /// Ends a step. `trouble` is what would keep the method from taking another.
  STRAKE_HD void end_step(double residual, Halt trouble = Halt::running) {
    ++steps;
    estimate = residual;
    const bool improved = residual < best;
    just_left_best = at_best && !improved;
    at_best = improved;
    if (improved) best = residual;
    if (best < progress) progress = best;
    if (residual < kProgressFactor * milestone) {
      milestone = residual;
      milestone_step = steps;
    }
    allowed *= pace;
    stop_flag = static_cast<int>(verdict(trouble));
  }

  STRAKE_HD void end_least_squares_step(double residual, double gradient) {
    if (gradient < kProgressFactor * gradient_milestone) {
      gradient_milestone = gradient;
      milestone_step = steps + 1;
    }
    end_step(residual, gradient <= gradient_target ? Halt::on_target : Halt::running);
  }

  [[nodiscard]] STRAKE_HD Halt verdict(Halt trouble) const {
    if (estimate <= target) return Halt::on_target;
    if (trouble != Halt::running) return trouble;
    if (!(estimate < ceiling)) return Halt::diverged;
    if (steps >= step_limit) return Halt::out_of_steps;
    if (progress > allowed) return Halt::too_slow;
    return steps - milestone_step >= patience ? Halt::no_progress : Halt::running;
  }
};

/// A quotient, or zero where it is not finite: a step of zero length harms nothing.
template <class T>
STRAKE_HD T quotient_or_zero(Wide<T> numerator, Wide<T> denominator) {
  const T quotient = static_cast<T>(numerator / denominator);
  return is_finite(quotient) ? quotient : T{};
}

/// The iterate of a method whose residual can rise. Its update lags a step behind the residual, so
/// the best one can be saved just as it is left, which costs nothing while the residual falls.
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

/// Concludes a run whose pending update is a real step along `direction`. Null stands for 1.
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
