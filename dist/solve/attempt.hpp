#pragma once

#include <memory>
#include <optional>

#include "core/krylov/driver.hpp"
#include "dist/amg/multigrid.hpp"
#include "dist/solve/diagnosis.hpp"
#include "dist/solve/least_squares.hpp"

namespace strake::detail {

/// One plan, set up: its preconditioner or factors, and its driver. The system must outlive it, and
/// have no other. All calls are collective.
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
  /// Local. Whether it can serve a matrix with other values without a refresh. Chebyshev's
  /// polynomial is in the matrix itself.
  [[nodiscard]] bool can_be_kept() const {
    return !least_squares_ && !evidence_.obstacle && options_.get("precond") != "chebyshev";
  }

  /// Local. Fills in the plan, and what its set-up has to say.
  void describe(Report& report) const;
  /// Local. What sets it apart from other plans with its method and preconditioner.
  [[nodiscard]] std::string details() const;

 private:
  void build(std::unique_ptr<Inspection<T>> inspection);
  std::unique_ptr<Preconditioner<T>> precondition(Inspection<T>& inspection);
  std::unique_ptr<Preconditioner<T>> factorise(Inspection<T>& inspection);
  /// Null for the identity.
  [[nodiscard]] Preconditioner<T>* inverse() const;
  void build_driver(int width);
  /// For as many columns as fit together.
  void fit_driver(Count columns);

  System<T>& system_;
  Runtime& runtime_;
  Options options_;
  const NamedMethod<T>& method_;
  std::unique_ptr<LeastSquaresRoom<T>> least_squares_;
  std::unique_ptr<Preconditioner<T>> preconditioner_;
  Multigrid<T>* multigrid_ = nullptr;  ///< The preconditioner, if it is that or wraps it.
  Report described_;
  double drop_tolerance_ = 0;
  Evidence evidence_;
  int widest_;
  std::unique_ptr<Driver<T>> driver_;
};

}  // namespace strake::detail
