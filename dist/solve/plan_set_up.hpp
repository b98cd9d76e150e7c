#pragma once

#include <memory>

#include "core/krylov/methods.hpp"
#include "dist/amg/multigrid.hpp"
#include "dist/solve/diagnosis.hpp"
#include "dist/solve/least_squares.hpp"

namespace strake::detail {

/// What a plan makes from the matrix's values: a preconditioner, whole factors, or the adjoint for
/// least squares. The system and the options must outlive it. Only build() is collective.
template <class T>
class PlanSetUp {
 public:
  PlanSetUp(System<T>& system, const Options& plan)
      : system_(system), options_(plan), method_(method_named<T>(plan.get("method"))) {}

  /// Again for new values, where multigrid keeps its patterns.
  void build();

  /// Null for the identity.
  [[nodiscard]] Preconditioner<T>* inverse() const;
  /// The preconditioner, if it is that or wraps it.
  [[nodiscard]] Multigrid<T>* multigrid() const { return multigrid_; }
  [[nodiscard]] const LeastSquares<T>* least_squares() const {
    return least_squares_ ? &least_squares_->problem() : nullptr;
  }
  /// Whether it was built for the matrix with its fixed unknowns decoupled.
  [[nodiscard]] bool keeps_fixed_apart() const { return around_fixed_ != nullptr; }
  /// Whether it can serve a matrix with other values.
  [[nodiscard]] bool can_be_kept() const;

  /// Fills in the plan, and what its set-up has to say.
  void describe(Report& report) const;
  /// What sets it apart from other plans with its method and preconditioner.
  [[nodiscard]] std::string details() const;

  Evidence evidence;

 private:
  std::unique_ptr<Preconditioner<T>> make_preconditioner(Inspection<T>& inspection);
  std::unique_ptr<Preconditioner<T>> factorise(Inspection<T>& inspection);

  System<T>& system_;
  const Options& options_;
  const NamedMethod<T>& method_;
  std::unique_ptr<LeastSquaresRoom<T>> least_squares_;
  std::unique_ptr<Preconditioner<T>> preconditioner_;
  std::unique_ptr<Preconditioner<T>> around_fixed_;
  Multigrid<T>* multigrid_ = nullptr;
  struct {
    double shift = 0;
    double fill = 0;
    double drop_tolerance = 0;
    std::string factorisation;
    std::string factorised_by;
  } facts_;
};

}  // namespace strake::detail
