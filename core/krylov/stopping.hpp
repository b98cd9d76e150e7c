// The driver's stopping criteria: the target of each run, and whether another run is worthwhile.
// They use only recomputed residuals, so every rank decides alike.
#pragma once

#include <strake/report.hpp>

#include <optional>
#include <string>

#include "kernels/krylov/control.hpp"

namespace strake::detail {

struct Limits {
  Count max_iterations;
  std::optional<double> seconds = {};
  /// A solve is abandoned once its rate is too low to converge within this many iterations.
  std::optional<Count> budget = {};
  // What earlier solves have already used of the limits.
  Count spent_iterations = 0;
  double spent_seconds = 0;

  [[nodiscard]] Count iterations_left() const { return max_iterations - spent_iterations; }
};

/// What one solve of the driver aims for. Residuals are in the driver's norm.
struct Target {
  double residual;  ///< Relative to `reference`, as all residuals that the driver reports are.
  double reference;
  double gradient = 0;  ///< The target for ResidualNorms::gradient, in least squares.
  /// A solve that needs more iterations is abandoned as too slow, whatever its progress.
  std::optional<Count> most_iterations = {};
};

enum class Goal {
  system,
  /// A square system, solved by a least-squares method. If the minimal residual is above the
  /// tolerance, the matrix is singular.
  system_by_least_squares,
  least_squares,
};

/// How far an x is from the goal.
struct ResidualNorms {
  double residual;  ///< ‖r‖₂
  double gradient = 1;  ///< ‖Aᴴr‖₂ / (‖A‖_F·‖r‖₂), if the method is for least squares.
};

struct Outcome {
  Status status = Status::converged;
  Count iterations = 0;
  double residual = 0;
  std::string message;
  bool method_failed = false;  ///< The method itself failed, rather than a limit or rounding.
  bool was_too_slow = false;   ///< It would not have converged within its budget.
  double gradient = 1;         ///< See ResidualNorms.
};

/// The number of iterations without progress after which a solve has stagnated. `has_plateaus` is
/// for methods such as CG, whose residual can stay level for as many steps as there are rows, and
/// then drop.
Count stagnation_window_for(Count rows, bool has_plateaus);

/// Applies the stopping criteria to one right-hand side, over all its runs.
class Stopping {
 public:
  Stopping(const Limits& limits, const Target& target, Goal goal, Count patience, double epsilon,
           ResidualNorms first);

  [[nodiscard]] bool wants_run() const;
  [[nodiscard]] double residual() const { return residual_; }
  /// A power of two that brings the residual's norm near 1.
  [[nodiscard]] double scale() const;
  [[nodiscard]] Control next_run() const;
  [[nodiscard]] Progress progress(Count column, const Control& control) const;

  /// Whether the run has used up the iterations that the limits allow.
  [[nodiscard]] bool is_out_of_iterations(const Control& control) const {
    return iterations_ + control.steps >= limits_.iterations_left();
  }

  /// Records how a run ended, and the misfit of its result. Returns true if that result is better
  /// than the best so far.
  bool end_run(const Control& control, ResidualNorms candidate);
  /// Ends the solve, with the status time_limit or interrupted.
  void cut_short(Status why) { cut_short_ = why; }

  /// Whether the attainable accuracy must be estimated, after the way in which the last run ended.
  [[nodiscard]] bool wants_floor() const;
  /// Records the attainable accuracy. `floor` is ε/2·‖|A||x|‖₂, which bounds the residual that
  /// comes from rounding x to the working precision.
  void note_floor(double floor);

  [[nodiscard]] Outcome outcome() const;

 private:
  [[nodiscard]] bool is_least_squares_solution() const {
    return goal_ != Goal::system && gradient_ <= gradient_tolerance_;
  }
  [[nodiscard]] bool has_converged() const {
    return residual_ <= tolerance_ || (goal_ == Goal::least_squares && is_least_squares_solution());
  }
  void set_required_rate(Control& control) const;
  [[nodiscard]] std::string why_failed() const;
  [[nodiscard]] Outcome why_stuck() const;

  Limits limits_;
  std::optional<Count> most_iterations_;
  Goal goal_;
  Count patience_;
  double epsilon_;
  double reference_;
  double tolerance_;
  double gradient_tolerance_;
  double first_residual_;
  double residual_;
  double gradient_;
  double milestone_;  ///< The residual when progress was last made; see kProgressFactor.
  double floor_ = 0;
  Count milestone_iteration_ = 0;
  Count iterations_ = 0;
  Halt last_halt_ = Halt::running;
  bool has_drifted_ = false;  ///< A recurrence met its target, but the true residual did not.
  bool stuck_ = false;
  std::optional<Status> cut_short_;
};

}  // namespace strake::detail
