// Decides whether one column of x has converged and, if not, what the next correction must achieve.
// docs/accuracy.md states the tests. It sees only numbers, and does the same on every rank.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>

#include "core/krylov/stopping.hpp"

namespace strake::detail {

constexpr double kUnknown = std::numeric_limits<double>::infinity();

/// Rounding can leave a singular matrix just regular enough to pass the set-up. A residual or a
/// rate of refinement above this gives it away.
constexpr double kSuspect = 0.01;

// The tolerances of the second and the third test, over rtol.
constexpr double kScaledSlack = 100;
constexpr double kErrorSlack = 1000;

struct Tolerances {
  double rtol;
  double atol = 0;
  bool is_rtol_named = true;  ///< Only the default gives way to what rounding allows.
  /// The x handed in is the user's guess, and not an iterate of an earlier attempt or a checkpoint.
  bool is_guess = false;
};

/// How good an x is, from its recomputed residual r. Each norm is relative to the same norm of b.
struct Residuals {
  double plain = 1;
  double scaled = 1;  ///< With each row divided by its size.
  double driver = 1;  ///< In the driver's norm, relative to that of the free rows at x = 0.
  /// What rounding x alone would leave of each of the three: ε/2·‖|A||x|‖.
  double plain_floor = 0;
  double scaled_floor = 0;
  double driver_floor = 0;
  double componentwise = 1;       ///< max |r| / (|A||x| + |b|)
  double gradient = 1;            ///< See ResidualNorms.
  double error_bound = kUnknown;  ///< Proved by diagonal dominance.
  double local_error = 0;  ///< The largest that a row shows in its own unknown; see BoundError.
};

/// The size of a correction d: its largest magnitude over that of x.
struct RelativeSize {
  double overall = kUnknown;
  double by_field = kUnknown;  ///< The most that this ratio is in any field.
};

/// The end of a solve, with the measures of its x.
struct Result : Outcome {
  double backward_error = 0;
  double error_estimate = 0;  ///< kUnknown if none was made.
  std::string checks;
  /// x is as exact as the precision allows, but its residual is above the tolerance.
  bool is_at_floor = false;
  /// Over the columns that the plan was tried on, if it was left before the last of them.
  std::optional<double> residual_where_tried = {};
};

class Verdict {
 public:
  struct Facts {
    double epsilon;
    double rhs_norm;
    bool is_least_squares;
    /// Whether a multigrid cycle may stand in for a second solve.
    bool trusts_cycle;
    /// Whether the error is usually far above the residual, as that of a pressure is.
    bool has_large_errors;
    /// Collective. Looks for a null vector, by solves of at most so many iterations.
    std::function<bool(Count iterations)> is_singular;
  };
  /// What the next solve for a correction must reach, in the terms of Residuals.
  struct Round {
    double residual;
    double gradient = 0;
    std::optional<Count> budget = {};
    std::optional<Count> most_iterations = {};
  };

  /// `is_zero` if the solve starts from x = 0.
  Verdict(const Tolerances& tolerances, const Limits& limits, Facts facts, const Residuals& first,
          bool is_zero);

  [[nodiscard]] Count iterations() const { return iterations_; }
  [[nodiscard]] int rounds() const { return rounds_; }
  [[nodiscard]] const Residuals& residuals() const { return now_; }
  /// Whether x is good enough to come back as it was handed in, unless its error proves large.
  [[nodiscard]] bool may_keep_guess() const { return may_stay_ || meets_atol(); }
  /// For least squares: whether the system has proved consistent, row by row.
  [[nodiscard]] bool solves_every_row() const;

  /// Whether a cycle's estimate of the error could settle the matter or shorten the next round.
  [[nodiscard]] bool wants_cycle() const;
  void take_cycle_estimate(double error) { cycle_error_ = error; }

  /// Nothing once the solve is over.
  std::optional<Round> next_round();
  /// Takes in that round. True if its correction is to be added to x, which must then be measured.
  /// `own_floor` is what rounding the correction leaves, over the residual that it was solved for.
  bool end_round(const Outcome& outcome, const RelativeSize& correction,
                 const std::function<double()>& own_floor);
  void take_residuals(const Residuals& residuals);

  [[nodiscard]] Result result() const;

 private:
  enum class Purpose {
    solve,     ///< It brings the residual down to the tolerance.
    improve,   ///< It gains the few digits that a cheap estimate asks for.
    estimate,  ///< It goes so deep that its correction is the error of x.
  };
  enum class End { open, converged, at_floor, failed };

  [[nodiscard]] double tolerance() const;
  [[nodiscard]] double error_tolerance() const;
  [[nodiscard]] double backward_error(const Residuals& residuals) const;
  [[nodiscard]] double error() const;
  [[nodiscard]] bool meets_atol() const;
  [[nodiscard]] bool meets_plain(const Residuals& residuals) const;
  [[nodiscard]] bool meets_scaled(const Residuals& residuals) const;
  [[nodiscard]] bool is_at_rounding_level() const;
  [[nodiscard]] bool is_exact() const;
  /// The residual is as small as was asked for, or as it can be.
  [[nodiscard]] bool is_ready() const;
  [[nodiscard]] bool has_passed() const;
  [[nodiscard]] bool has_progressed() const;

  [[nodiscard]] double missing_reduction() const;
  [[nodiscard]] double head_start() const;
  Round first_round();
  std::optional<Round> improving_round();
  Round estimating_round();
  [[nodiscard]] bool is_conclusive(const Outcome& outcome) const;
  bool is_singular(Count iterations);
  bool avoids_null_vectors(const Outcome& outcome, const RelativeSize& correction,
                           const std::function<double()>& own_floor);
  End end_without_progress();
  [[nodiscard]] std::string checks() const;
  [[nodiscard]] std::string why_unconfirmed() const;
  [[nodiscard]] std::string describe_floor() const;
  void explain_failure(Result& result) const;

  Tolerances tolerances_;
  Limits limits_;
  Facts facts_;
  Residuals now_;
  Residuals before_;  ///< The last round.
  End end_ = End::open;
  Purpose purpose_ = Purpose::solve;  ///< Of the last round.
  int rounds_ = 0;
  Count iterations_ = 0;
  Count longest_round_ = 0;   ///< Of those that reached their target, or were the first.
  double target_ = 0;         ///< Of the last round.
  double lowest_target_ = 0;  ///< Below it a round would run into a null vector.
  int discarded_ = 0;

  double cycle_error_ = kUnknown;
  RelativeSize correction_;  ///< The last conclusive one, or a larger one since.
  RelativeSize earlier_correction_;
  std::optional<Outcome> failure_;  ///< Of the last round, if no other may follow it.

  bool must_move_;             ///< x is a guess that may not come back untouched.
  bool may_stay_;              ///< x is a guess that comes back untouched if it passes.
  bool has_improved_ = false;  ///< There has been a round to improve.
  bool is_singular_ = false;
  bool seems_regular_ = false;  ///< A thorough search has found no null vector.
  bool is_unhurried_ = false;   ///< Rounds may take any number of iterations.
  bool deserves_retry_ = false;
};

}  // namespace strake::detail
