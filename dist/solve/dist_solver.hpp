#pragma once

#include <memory>

#include "dist/solve/augmented_solver.hpp"
#include "dist/solve/partitioning.hpp"

namespace strake::detail {

/// An IterateViewer for the caller's order of the rows. It gets a copy, which it may change.
template <class T>
using ColumnsViewer = std::function<void(DistVectors<T>& x)>;

/// Turns a caller's solve into one that the plans can run: it renumbers the rows, chooses between A
/// and Aᴴ, projects b, and keeps the checkpoint. The matrix must outlive it. Calls are collective.
template <class T>
class DistSolver {
 public:
  /// Unless it `defers`, it calls set_up().
  DistSolver(const DistMatrix<T>& matrix, const Options& options, const SideData<T>& side = {},
             bool defers = false);

  /// Does the set-up that the next solve would begin with, within the option time_limit.
  std::optional<Stop> set_up(const std::function<bool()>& stop_check = {});
  /// Takes up the matrices' new values, if they have any. The preconditioner follows them in the
  /// next set-up.
  void catch_up(bool keeps_preconditioner);

  /// Fills in all of the report but the seconds of reading. An empty `checkpoint` is none.
  Report solve(const DistVectors<T>& b, DistVectors<T>& x, const Monitor& monitor,
               const std::string& checkpoint = "", const Options& overrides = {},
               const std::function<bool()>& stop_check = {}, const ColumnsViewer<T>& viewer = {});
  /// The bare solve with A, for another solver. b and x are in the order of the solver's rows, and
  /// the report has only what depends on the plans.
  Report solve_in_order(MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                        const SolveRequest<T>& request);
  /// Local. Whether a solve with those overrides is with Aᵀ or Aᴴ.
  [[nodiscard]] bool is_transposed(const Options& overrides) const;

  PreconditionerCall<T>& preconditioner();
  /// Local, and the same on all ranks. That call, or null if it or catch_up() would have work to
  /// do.
  [[nodiscard]] PreconditionerCall<T>* ready_preconditioner(bool keeps_preconditioner) const;

 private:
  /// One solve's arguments besides the vectors.
  struct Call {
    Options settings;  ///< The solver's options, with the overrides.
    bool is_rtol_named;
    bool is_adjoint;
    const Monitor& monitor;
    const std::string& checkpoint;
    const std::function<bool()>& stop_check;
    ColumnsViewer<T> viewer;
    /// What counts against the time limit: the set-up before the call, and the call so far.
    double earlier_seconds;
    Stopwatch clock = {};
  };

  [[nodiscard]] FallbackSolver<T>& fallback() const { return *ordered_->fallback; }
  /// Tries the graph partition, if that has yet to be done. It must come before any other set-up.
  std::optional<Stop> partition(const SetUpLimits& limits, Count columns = 1);
  [[nodiscard]] Count schur_revision() const;
  [[nodiscard]] bool has_new_values() const;
  [[nodiscard]] bool has_empty_rows(System<T>& system) const;

  Report solve_conjugated(const DistVectors<T>& b, DistVectors<T>& x, const Call& call);
  Report solve_as_given(const DistVectors<T>& b, DistVectors<T>& x, const Call& call);
  Report solve_rectangular_adjoint(const DistVectors<T>& b, DistVectors<T>& x, const Call& call);
  // In the rest, b and x are in the order of the system's rows.
  Report solve_with(System<T>& system, MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                    const SolveRequest<T>& request);
  Report solve_projected(System<T>& system, MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                         SolveRequest<T> request);
  /// It first looks for a free constant, as the pressure of an enclosed flow has.
  Report solve_by_plans(System<T>& system, MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                        SolveRequest<T> request);
  Report solve_system(System<T>& system, MultiVectorView<const Wide<T>> b, MultiVectorView<T> x,
                      const SolveRequest<T>& request);
  /// The report of a solve that ends before any plan has run.
  Report report_without_plan(const Result& result, const SolveRequest<T>& request, double seconds);
  Report report_stop(const Stop& stop, System<T>& system, MultiVectorView<const Wide<T>> b,
                     MultiVectorView<const T> x, const SolveRequest<T>& request);
  /// Fills in what does not depend on the plan.
  void describe(Report& report) const;

  const DistMatrix<T>& given_;
  const DistMatrix<T>* precond_matrix_;
  Runtime& runtime_;
  Options asked_;
  Options options_;
  std::unique_ptr<DeferredPartition<T>> deferred_partition_;
  std::unique_ptr<Problem<T>> precond_problem_;
  std::unique_ptr<OrderedSystem<T>> ordered_;
  /// The revisions of the matrices that the problems have taken up.
  Count revision_;
  Count precond_revision_;
  Count schur_revision_ = 0;
  std::optional<ExactSymmetry> symmetry_;  ///< Of the present values, once a solve has asked.
  std::optional<AugmentedSolver<T>> augmented_solver_;
  std::unique_ptr<DistSolver> adjoint_solver_;  ///< For a rectangular matrix.
  Buffer<Wide<T>> wide_rhs_;
};

}  // namespace strake::detail
