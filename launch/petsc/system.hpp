#pragma once

#include <strake/solver.hpp>

#include <memory>
#include <optional>

#include "matrix_copy.hpp"
#include "side_data.hpp"

namespace strake::petsc {

/// The operators of a PC with Strake's solver for them. Calls are collective.
class System {
 public:
  /// A preconditioner is built from the PC's second matrix alone, and is a fixed linear map.
  enum class Task { precondition, solve };

  void set_task(Task task);
  void set_options(const Options& options);
  /// Any change takes effect at the next update.
  Hints& edit_hints();

  /// Brings the solver up to date with the PC's operators, with as little work as their changes
  /// allow. Throws NotFinite.
  void update(PC pc);
  /// Lets go of all but the task and the options.
  void reset();

  Report solve(ReadView<Scalar> b, DenseView<Scalar> x, const Options& overrides);
  /// The solver whose preconditioner stands for A⁻¹, or for A⁻ᵀ.
  Solver<Scalar>& solver(bool transposed = false);

  [[nodiscard]] bool is_set_up() const { return solver_.has_value(); }
  /// Memory::device if PETSc's arrays may stay there.
  [[nodiscard]] Memory memory() const;
  [[nodiscard]] const Options& options() const { return options_; }
  void view(PetscViewer viewer) const;

 private:
  /// Returns whether anything has changed that the solver was built from, other than values.
  bool follow(PC pc, Mat amat, Mat pmat);
  void build(PC pc, Mat amat, Mat pmat);
  [[nodiscard]] Options solver_options() const;

  Task task_ = Task::precondition;
  Options options_;
  Hints hints_;
  bool has_new_hints_ = false;

  std::shared_ptr<Context> context_;
  MatrixCopy matrix_;
  MatrixCopy precond_matrix_;
  MatrixCopy schur_matrix_;
  MatrixCopy gradient_;
  Owned<Mat> product_;  ///< The operator, if it has no entries.
  SideData side_;
  std::vector<PetscObjectId> null_space_ids_;
  std::optional<Solver<Scalar>> solver_;
  std::optional<Solver<Scalar>> transposed_solver_;

  std::optional<Report> report_;
  int full_set_ups_ = 0;
  int updates_of_values_ = 0;
};

}  // namespace strake::petsc
