// When the driver stops: what each run aims for, and whether another is worth it. It sees only
// recomputed residuals, and does the same on every rank.
#pragma once

#include <strake/report.hpp>

#include <optional>
#include <string>

#include "kernels/krylov/control.hpp"

namespace strake::detail {

struct Limits {
  Count max_iterations;
  std::optional<double> seconds = {};
  /// A solve that is not on course to converge within so many iterations is given up.
  std::optional<Count> budget = {};
  // By earlier solves.
  Count spent_iterations = 0;
  double spent_seconds = 0;

  [[nodiscard]] Count iterations_left() const { return max_iterations - spent_iterations; }
};

/// What one solve of the driver aims for. Residuals are in the driver's norm.
struct Target {
  double residual;  ///< Relative to `reference`, as all residuals that the driver reports are.
  double reference;
  double gradient = 0;  ///< For least squares; see Misfit.
  /// A solve that takes more is given up as too slow, whatever its progress.
  std::optional<Count> most_iterations = {};
};

enum class Goal {
  system,
  system_by_least_squares,  ///< A least residual above the tolerance shows that it is singular.
  least_squares,
};

/// How far an x is from the goal.
struct Misfit {
  double residual;  ///< ‖r‖₂
  double gradient = 1;  ///< ‖Aᴴr‖₂ / (‖A‖_F·‖r‖₂), if the method is for least squares.
};

struct Outcome {
  Status status = Status::converged;
  Count iterations = 0;
  double residual = 0;
  std::string message;
  bool method_failed = false;  ///< Neither a limit nor rounding ended it.
  bool was_too_slow = false;   ///< For its budget.
  double gradient = 1;         ///< See Misfit.
};

/// The most iterations without progress. With `has_plateaus`, as in CG, the residual can stay level
/// for as many steps as there are rows, and then drop.
Count patience_for(Count rows, bool has_plateaus);

/// Follows one right-hand side through its runs.
class Stopping {
 public:
  Stopping(const Limits& limits, const Target& target, Goal goal, Count patience, double epsilon,
           Misfit first);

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

  /// Takes in how a run ended, and its candidate's misfit. True if the candidate is better.
  bool end_run(const Control& control, Misfit candidate);
  /// As time_limit or interrupted.
  void cut_short(Status why) { cut_short_ = why; }

  /// Whether the last run's end calls for a look at the rounding floor.
  [[nodiscard]] bool wants_floor() const;
  /// `floor` is ε/2·‖|A||x|‖₂, about the least residual that an x in this precision can have.
  void note_floor(double floor);

  [[nodiscard]] Outcome outcome() const;

 private:
  [[nodiscard]] bool is_least() const {
    return goal_ != Goal::system && gradient_ <= gradient_tolerance_;
  }
  [[nodiscard]] bool has_converged() const {
    return residual_ <= tolerance_ || (goal_ == Goal::least_squares && is_least());
  }
  void set_pace(Control& control) const;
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
  double milestone_;
  double floor_ = 0;
  Count milestone_iteration_ = 0;
  Count iterations_ = 0;
  Halt last_halt_ = Halt::running;
  bool fell_short_ = false;  ///< A run has hit its target without meeting the tolerance.
  bool stuck_ = false;
  std::optional<Status> cut_short_;
};

}  // namespace strake::detail
