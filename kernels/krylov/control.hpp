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
  diverged,
  indefinite,
  breakdown,
};

/// Progress is a residual this far below the last milestone.
constexpr double kProgressFactor = 0.9;

/// Residual norms here are those of the scaled system that the run solves.
struct Control {
  int gate;  ///< A Halt. Once it is set, every kernel of a step returns at once.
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

  [[nodiscard]] STRAKE_HD Halt halt() const { return static_cast<Halt>(gate); }

  /// Ends a step. `trouble` is what would keep the method from taking another.
  STRAKE_HD void end_step(double residual, Halt trouble = Halt::running) {
    ++steps;
    estimate = residual;
    const bool improved = residual < best;
    just_left_best = at_best && !improved;
    at_best = improved;
    if (improved) best = residual;
    if (residual < kProgressFactor * milestone) {
      milestone = residual;
      milestone_step = steps;
    }
    gate = static_cast<int>(verdict(trouble));
  }

  [[nodiscard]] STRAKE_HD Halt verdict(Halt trouble) const {
    if (estimate <= target) return Halt::on_target;
    if (trouble != Halt::running) return trouble;
    if (!(estimate < ceiling)) return Halt::diverged;
    if (steps >= step_limit) return Halt::out_of_steps;
    return steps - milestone_step >= patience ? Halt::no_progress : Halt::running;
  }
};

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

}  // namespace strake::detail
