#pragma once

#include <memory>

#include "core/krylov/driver.hpp"
#include "dist/solve/plan_set_up.hpp"

namespace strake::detail {

/// One plan at work: its set-up, and the driver that iterates with it. The system must outlive it,
/// and have no other. All calls are collective.
template <class T>
class Attempt {
 public:
  /// Resolves what is left of "auto" in the plan. It lets the inspection go before it iterates.
  Attempt(System<T>& system, Options plan, std::unique_ptr<Inspection<T>> inspection);

  /// Takes up new values of the matrix, on the same pattern.
  void refresh();
  Outcome solve(Block<const Wide<T>> b, Block<T> x, Limits limits, const Monitor& monitor,
                Saver<T>* saver = nullptr);
  /// The same from zero, which sheds what earlier attempts have left of a null space. A column of x
  /// stays as it is if that is better.
  Outcome solve_afresh(Block<const Wide<T>> b, Block<T> x, const Limits& limits,
                       const Monitor& monitor);

  /// Factors of a singular matrix can pile up null vectors in x. If they have, it sets x to zero
  /// and makes the outcome a failure.
  void reject_if_bloated(Block<const Wide<T>> b, Block<T> x, const Limits& limits,
                         Outcome& outcome);
  /// y = M⁻¹x. It overwrites x too.
  void apply_preconditioner(Block<T> x, Block<T> y);
  /// Of the solve that the report describes.
  std::vector<Report::Phase> profile(const Report& report);
  [[nodiscard]] const PlanSetUp<T>& set_up() const { return set_up_; }

 private:
  void build(std::unique_ptr<Inspection<T>> inspection);
  void build_driver(int width);
  /// For as many columns as fit together.
  void fit_driver(Count columns);

  System<T>& system_;
  Runtime& runtime_;
  Options options_;
  const NamedMethod<T>& method_;
  PlanSetUp<T> set_up_;
  int widest_;
  std::unique_ptr<Driver<T>> driver_;
};

}  // namespace strake::detail
