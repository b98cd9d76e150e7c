#pragma once

#include <memory>

#include "dist/solve/least_squares.hpp"
#include "dist/solve/outer_loop.hpp"
#include "dist/solve/plan_set_up.hpp"
#include "dist/solve/preconditioner_call.hpp"

namespace strake::detail {

/// One plan at work: its set-up, and the driver that iterates with it on the system or its adjoint.
/// The system and the source must outlive it, and have no other attempt. All calls are collective.
template <class T>
class Attempt {
 public:
  Attempt(System<T>& system, const PreconditionerSource<T>& source, Options plan);

  /// Takes up new values, on the same pattern.
  void update();
  /// The same for the system alone, where the preconditioner has a matrix of its own.
  void update_system();
  /// Local. Notes that the preconditioner's matrix has values that the set-up has not seen.
  void mark_stale() { is_stale_ = true; }
  [[nodiscard]] bool is_stale() const { return is_stale_; }

  [[nodiscard]] bool trusts_cycle() const { return cycle_trust_.has_value(); }
  /// Whether the probe has shown that scalar multigrid misses some modes.
  [[nodiscard]] bool misses_scalar_modes() const {
    return set_up_.result().estimates_error && !set_up_.evidence.obstacle && !cycle_trust_ &&
           options_.get("block_size") == "1";
  }

  /// Later solves are with `system`, which is the first one or its adjoint.
  void turn_to(System<T>& system);
  [[nodiscard]] bool solves(const System<T>& system) const { return system_ == &system; }
  Result solve(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x, SolveRequest<T> request);
  /// The same from zero, which sheds any null vectors that earlier attempts have left in x. Unless
  /// that converges, a column of x stays as it is if its residual is smaller.
  Result solve_afresh(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                      SolveRequest<T> request);

  /// Factors of a singular matrix can pile up null vectors in x. If they have, it sets x to zero
  /// and makes the result a failure.
  void reject_if_bloated(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                         const Tolerances& tolerances, Result& result);

  /// Makes M⁻¹ ready for a caller's vectors, which `repartition` renumbers unless it is null.
  void prepare_call(const Repartition<T>* repartition);
  /// Local. Null until that has been done, and again after anything that voids it.
  [[nodiscard]] PreconditionerCall<T>* call() const { return call_.get(); }

  /// Of the solve that the report describes.
  std::vector<Report::Phase> profile(const Report& report);
  [[nodiscard]] const PlanSetUp<T>& set_up() const { return set_up_; }

 private:
  void choose_weights();
  void build_driver(int width);
  void drop_driver();
  /// For as many columns as fit together.
  void fit_driver(Count columns);
  [[nodiscard]] FixedUnknowns<T>* fixed() const;
  [[nodiscard]] Preconditioner<T>* inverse() const {
    return set_up_.inverse(system_->is_adjoint());
  }
  [[nodiscard]] const LeastSquares<T>* least_squares() const {
    return least_squares_ ? &least_squares_->get() : nullptr;
  }
  Result refine(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                const SolveRequest<T>& request);
  [[nodiscard]] std::optional<CycleTrust> trust_in_cycle();
  [[nodiscard]] bool has_singular_factors() const;
  bool is_singular(const T* x, Count iterations);

  System<T>& primal_;
  System<T>* system_;  ///< Of the latest solve.
  Runtime& runtime_;
  PlanSetUp<T> set_up_;
  const Options& options_;
  const NamedMethod<T>& method_;
  int widest_;
  bool is_stale_ = false;
  std::optional<CycleTrust> cycle_trust_;
  std::unique_ptr<LeastSquaresSetUp<T>> least_squares_;
  std::optional<Buffer<double>> weights_;
  std::unique_ptr<FreeRows<T>> free_rows_;
  std::unique_ptr<Driver<T>> driver_;
  std::unique_ptr<OuterLoop<T>> outer_loop_;
  std::unique_ptr<PreconditionerCall<T>> call_;
};

}  // namespace strake::detail
