#pragma once

#include <memory>

#include "dist/preconditioners/node.hpp"
#include "dist/solve/diagnosis.hpp"
#include "dist/solve/profile.hpp"

namespace strake::detail {

/// What a solver's preconditioner comes from.
template <class T>
struct PreconditionerSource {
  Problem<T>& problem;          ///< The system's own, or that of a separate matrix.
  CallersFunction<T> callback;  ///< If there is one, it is the whole preconditioner.
};

/// The tree of solvers that one plan builds below its method. The system and the source must
/// outlive it. The calls that change it are collective.
template <class T>
class PlanSetUp {
 public:
  /// Resolves what is left of "auto" in the plan, and does the symbolic work.
  PlanSetUp(System<T>& system, const PreconditionerSource<T>& source, Options plan);

  /// Does the numeric work, for the first values or for new ones.
  void update();
  void prepare_adjoint();
  [[nodiscard]] bool has_adjoint() const { return needs_adjoint_; }
  /// Moves the cycle of multigrid() to double precision.
  void widen();

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const SetUpResult& result() const { return result_; }
  /// M⁻¹, or M⁻ᴴ once that is prepared. It is null for the identity, and after an obstacle.
  [[nodiscard]] Preconditioner<T>* inverse(bool is_adjoint) const;
  /// The cycle that the preconditioner applies once, or null.
  [[nodiscard]] Multigrid<T>* multigrid() const { return root_ ? root_->multigrid() : nullptr; }
  /// Whether M⁻¹ takes only vectors that are zero in the rows of the system's fixed unknowns.
  [[nodiscard]] bool is_lifted() const { return is_lifted_; }
  /// Whether it is the inverse of the system's own matrix, to rounding.
  [[nodiscard]] bool is_exact() const { return is_exact_; }
  /// Whether it can serve a matrix with other values.
  [[nodiscard]] bool can_be_kept() const;
  /// The format that suits the products of its method.
  [[nodiscard]] StorageChoice storage() const;
  [[nodiscard]] const SetUpTimes& times() const { return times_; }

  /// Fills in the plan, and what its set-up has to say.
  void describe(Report& report) const;
  /// What sets it apart from other plans with its method and preconditioner.
  [[nodiscard]] std::string details() const;

  Evidence evidence;

 private:
  [[nodiscard]] bool stores_last() const;
  void build_tree();
  void gather_evidence();
  [[nodiscard]] double fill() const;
  [[nodiscard]] bool is_of_system() const { return &source_.problem == &system_.problem; }

  System<T>& system_;
  const PreconditionerSource<T>& source_;
  Options options_;
  std::unique_ptr<SolverNode<T>> root_;  ///< Null for least squares.
  std::unique_ptr<AdjointOf<T>> adjoint_;
  bool needs_adjoint_ = false;
  bool is_lifted_ = false;
  bool is_exact_ = false;
  std::optional<double> new_analysis_seconds_;  ///< The constructor's, until update() reports it.
  SetUpResult result_;
  SetUpTimes times_;
};

}  // namespace strake::detail
