#pragma once

#include <memory>

#include "dist/solve/outer_loop.hpp"
#include "dist/solve/plan_set_up.hpp"

namespace strake::detail {

/// One plan at work: its set-up, and the driver that iterates with it. The system must outlive it,
/// and have no other. All calls are collective.
template <class T>
class Attempt {
 public:
  /// Resolves what is left of "auto" in the plan.
  Attempt(System<T>& system, Options plan);

  /// Takes up new values of the matrix, on the same pattern.
  void refresh();
  /// Local. Notes that the matrix has new values, which the set-up has not seen.
  void mark_stale() { is_stale_ = true; }
  [[nodiscard]] bool is_stale() const { return is_stale_; }

  Result solve(Block<const Wide<T>> b, Block<T> x, SolveRequest<T> request);
  /// The same from zero, which sheds what earlier attempts have left of a null space. Unless that
  /// converges, a column of x stays as it is if its residual is smaller.
  Result solve_afresh(Block<const Wide<T>> b, Block<T> x, SolveRequest<T> request);

  /// Factors of a singular matrix can pile up null vectors in x. If they have, it sets x to zero
  /// and makes the result a failure.
  void reject_if_bloated(Block<const Wide<T>> b, Block<T> x, const Tolerances& tolerances,
                         Result& result);
  /// y = M⁻¹x. It overwrites x too.
  void apply_preconditioner(Block<T> x, Block<T> y);
  /// Of the solve that the report describes.
  std::vector<Report::Phase> profile(const Report& report);
  [[nodiscard]] const PlanSetUp<T>& set_up() const { return set_up_; }

 private:
  void build();
  void choose_weights();
  void build_driver(int width);
  void drop_driver();
  /// For as many columns as fit together.
  void fit_driver(Count columns);
  [[nodiscard]] FixedUnknowns<T>* fixed() const;
  Result refine(Block<const Wide<T>> b, Block<T> x, const SolveRequest<T>& request);
  [[nodiscard]] std::optional<double> cycle_margin();
  [[nodiscard]] bool has_singular_factors() const;
  bool is_singular(const T* x, Count iterations);
  void move_fixed_columns(T* r, T* room);

  System<T>& system_;
  Runtime& runtime_;
  Options options_;
  const NamedMethod<T>& method_;
  PlanSetUp<T> set_up_;
  int widest_;
  bool is_stale_ = false;
  std::optional<double> cycle_margin_;  ///< See OuterLoop::Trust.
  std::optional<Buffer<double>> weights_;
  Buffer<T> image_;
  std::unique_ptr<Driver<T>> driver_;
  std::unique_ptr<OuterLoop<T>> outer_loop_;
};

}  // namespace strake::detail
