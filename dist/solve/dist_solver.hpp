#pragma once

#include <memory>
#include <vector>

#include "dist/matrix/repartition.hpp"
#include "dist/solve/attempt.hpp"
#include "dist/solve/augmented_system.hpp"
#include "dist/solve/fallback_policy.hpp"

namespace strake::detail {

/// What a caller may give beside the matrix.
template <class T>
struct Extras {
  const DistVectors<T>* near_nullspace = nullptr;
  CallersFunction<T> product{};  ///< Stands for the matrix, which then has no entries.
  CallersFunction<T> preconditioner{};
};

/// Sets up the first plan that suits the matrix, and moves to later ones as solves need them. The
/// matrix must outlive it. All calls are collective.
template <class T>
class DistSolver {
 public:
  DistSolver(const DistMatrix<T>& matrix, const Options& options, const Extras<T>& extras = {});

  /// Takes up the matrix's new values, if it has any. The choices that were made stand until a
  /// solve fails.
  void catch_up(bool keeps_preconditioner);

  /// Fills in all of the report but the seconds of reading. An empty `checkpoint` is none.
  Report solve(const DistVectors<T>& b, DistVectors<T>& x, const Monitor& monitor,
               const std::string& checkpoint = "");
  /// y = M⁻¹x. It overwrites x too.
  void precondition(DistVectors<T>& x, DistVectors<T>& y);

 private:
  void adopt(const Extras<T>& extras);
  void make_plans();
  /// The climb's plan, or the first after it that fits in memory. Notes the others in `attempts`.
  void set_up(Climb& climb, std::vector<Report::Attempt>& attempts);
  void require_attempt();
  [[nodiscard]] bool has_empty_rows();
  Report solve_in_order(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                        const SolveRequest<T>& request);
  Report climb(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
               const SolveRequest<T>& request);
  /// Takes over from a least-squares solve that has failed, and amends its report.
  void solve_augmented(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                       SolveRequest<T> request, Report& report);
  /// Sets up what follows an attempt, if anything does.
  void move_on(Climb& climb, const Result& result, std::vector<Report::Attempt>& attempts);
  /// What does not depend on the plan.
  void describe(Report& report) const;

  const DistMatrix<T>& given_;
  Runtime& runtime_;
  Options options_;
  bool is_rtol_named_;
  bool is_plan_open_;  ///< Neither the method nor the preconditioner is named.
  std::unique_ptr<Repartition<T>> repartition_;
  std::unique_ptr<System<T>> system_;
  std::vector<Plan> plans_;
  std::size_t plan_ = 0;
  /// Of that plan; null if the next solve must start afresh.
  std::unique_ptr<Attempt<T>> attempt_;
  /// The revisions of the matrix that these were made from.
  struct {
    Count system;
    Count plans;
  } revisions_{};
  std::unique_ptr<AugmentedSystem<T>> augmented_;
  std::unique_ptr<DistSolver> augmented_solver_;
  std::vector<Report::Attempt> passed_over_;
  std::optional<double> setup_seconds_;  ///< Since the last solve; none if nothing was set up.
  Buffer<Wide<T>> wide_rhs_;
};

}  // namespace strake::detail
