// What the plans of the fallback sequence should cost, against a complete factorisation. Costs are
// in the seconds of a nominal machine, and come from counts alone, so no choice depends on a clock.
// docs/choosing.md has the rules.
#pragma once

#include "dist/direct/factor_size.hpp"
#include "dist/solve/fallback_sequence.hpp"

namespace strake::detail {

/// The cost of each phase of a sparse direct solver.
struct DirectCost {
  double analysis = 0;
  double factorisation = 0;
  double solve = 0;  ///< For one column, with its refinement and its check.
  bool is_on_host = true;

  [[nodiscard]] double total(double columns) const {
    return analysis + factorisation + columns * solve;
  }
};

/// The problem must outlive it. Its calls are collective, since they may estimate the factors. They
/// put that off while a lower bound decides, so an easy system does not pay for it.
template <class T>
class PlanCosts {
 public:
  explicit PlanCosts(Problem<T>& problem);

  /// Moves the direct plan up to `position` if it should cost less than the plan there. The plans
  /// that it overtakes are then tried only if its factors do not fit. Returns whether it did.
  bool prefer_factors(std::vector<Plan>& plans, std::size_t position, Count columns,
                      bool is_set_up);
  /// For the direct plan, on a GPU.
  void choose_library(Plan& plan, Count columns);

  /// The plan's budget, cut to the iterations that would cost as much as factorising.
  Count budget(const Plan& plan, Count columns);
  /// After a plan was too slow. Whether that was judged by a bound which proves far too low.
  bool deserves_more(const Plan& plan, Count columns);

  void note_attempt(const Plan& plan, Count iterations, Count columns, bool has_converged);
  void note_new_values(const Plan& plan);

 private:
  [[nodiscard]] double product(Count columns) const;
  [[nodiscard]] double iteration(const Plan& plan, Count columns) const;
  [[nodiscard]] double set_up(const Plan& plan) const;
  [[nodiscard]] double expected(const Plan& plan, Count columns) const;
  /// By the lower bound, until there is an estimate.
  [[nodiscard]] DirectCost direct(Count columns) const;
  [[nodiscard]] double affordable_iterations(const Plan& plan, Count columns) const;
  [[nodiscard]] bool is_direct_cheaper(const Plan& plan, Count columns, bool is_set_up) const;
  void estimate();

  Problem<T>& problem_;
  bool needs_lu_;  ///< These two are of the first values.
  bool is_dominant_;
  std::optional<FactorSize> size_;
  double wasted_ = 0;  ///< On plans that have failed.

  /// The solves that have converged with the present plan, and the new values between them.
  struct History {
    double cost = 0;
    double columns = 0;
    double new_values = 0;
  } history_;
};

}  // namespace strake::detail
