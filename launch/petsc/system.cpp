#include "system.hpp"

#include <fmt/format.h>
#include <strake/operations.hpp>

#include <map>

#include "callbacks.hpp"
#include "lone_preconditioner.hpp"
#include "settings.hpp"
#include "vec_array.hpp"
#include "view.hpp"

namespace strake::petsc {
namespace {

/// Solvers on one communicator share a context, with its pool of memory and its transport.
std::shared_ptr<Context> context_for(MPI_Comm comm, const Options& options) {
  static std::map<std::pair<MPI_Comm, std::string>, std::weak_ptr<Context>> contexts;
  std::erase_if(contexts, [](const auto& entry) { return entry.second.expired(); });
  Options own;
  for (const char* name :
       {"device", "gpu", "transport", "mpi_buffers", "memory_limit", "peer_timeout"})
    if (is_named(options, name)) own.set(name, options.get(name));
  std::weak_ptr<Context>& known = contexts[{comm, own.to_json()}];
  if (auto context = known.lock()) return context;
  auto context = std::make_shared<Context>(comm, own);
  for (const std::string& warning : context->warnings())
    check(PetscFPrintf(comm, PETSC_STDERR, "Strake: %s\n", warning.c_str()));
  known = context;
  return context;
}

void require_square(Mat mat) {
  PetscInt rows = 0;
  PetscInt cols = 0;
  check(MatGetLocalSize(mat, &rows, &cols));
  if (!on_any_rank(comm_of(mat), rows != cols)) return;
  check(MatGetSize(mat, &rows, &cols));
  throw Error(
      ErrorCode::unavailable,
      rows != cols
          ? fmt::format("the plug-in takes square matrices, and this one is {} by {}", rows, cols)
          : "the matrix's rows and columns must be split alike over the ranks");
}

Mat if_it_has_entries(Mat mat) { return mat != nullptr && has_entries(mat) ? mat : nullptr; }

}  // namespace

void System::set_task(Task task) {
  if (std::exchange(task_, task) != task) solver_.reset();
}

void System::set_options(const Options& options) {
  if (options.names() == options_.names() && options.to_json() == options_.to_json()) return;
  Hints hints = std::move(hints_);
  reset();
  hints_ = std::move(hints);
  options_ = options;
}

Hints& System::edit_hints() {
  has_new_hints_ = true;
  return hints_;
}

void System::reset() {
  System fresh;
  fresh.task_ = task_;
  fresh.options_ = options_;
  std::swap(*this, fresh);
}

void System::update(PC pc) {
  Mat amat = nullptr;
  Mat pmat = nullptr;
  check(PCGetOperators(pc, &amat, &pmat));
  if (task_ == Task::precondition) {
    if (!has_entries(pmat)) {
      throw Error(
          ErrorCode::unavailable,
          fmt::format("-pc_type strake needs the entries of the matrix, and one of the type "
                      "{} has none; give KSPSetOperators an assembled second matrix",
                      type_of(pmat)));
    }
    amat = pmat;
  }
  if (!context_) context_ = context_for(comm_of(pc), options_);
  if (follow(pc, amat, pmat) || !solver_) build(pc, amat, pmat);
  PetscBool reuses = PETSC_FALSE;
  check(PCGetReusePreconditioner(pc, &reuses));
  solver().keep_preconditioner(reuses == PETSC_TRUE);
}

bool System::follow(PC pc, Mat amat, Mat pmat) {
  require_square(amat);
  Change change = Change::none;
  const auto follow_one = [&](MatrixCopy& copy, Mat mat, bool compares_values = false) {
    change = std::max(change, copy.follow(*context_, if_it_has_entries(mat), compares_values));
    // The solver must not outlive its pattern, even if a later matrix is refused.
    if (change == Change::pattern) solver_.reset();
    if (change != Change::none) transposed_solver_.reset();
  };
  // A stale preconditioner is only slower, but a stale A would give the wrong x.
  follow_one(matrix_, amat, task_ == Task::solve);
  follow_one(precond_matrix_, pmat != amat ? pmat : nullptr);
  follow_one(schur_matrix_, hints_.schur_matrix.get());
  follow_one(gradient_, hints_.gradient.get());
  Mat product = matrix_.get() == nullptr ? amat : nullptr;
  bool is_new = product != product_.get();
  if (is_new) product_ = product != nullptr ? share(product) : nullptr;

  const std::vector<PetscObjectId> ids = null_space_ids(amat, pmat);
  if (change != Change::none || is_new || std::exchange(has_new_hints_, false) ||
      ids != null_space_ids_) {
    SideData side = side_data_of(pc, amat, pmat, hints_);
    // PETSc removes the null space from a preconditioner's result itself.
    if (task_ == Task::precondition) side.nullspace = {};
    is_new = on_any_rank(comm_of(pc), side != side_) || is_new;
    side_ = std::move(side);
    null_space_ids_ = ids;
  }
  if (change == Change::values && !is_new) ++updates_of_values_;
  return is_new;
}

void System::build(PC pc, Mat amat, Mat pmat) {
  solver_.reset();
  transposed_solver_.reset();
  LinearSystem<Scalar> system{.matrix = matrix_.get(),
                              .context = context_.get(),
                              .local_rows = local_rows_of(amat),
                              .precond_matrix = precond_matrix_.get(),
                              .schur_matrix = schur_matrix_.get(),
                              .gradient = gradient_.get()};
  side_.describe(system);
  if (product_) system.product = product_by(*context_, amat);
  if (!has_entries(pmat) && !has_type(pc, {PCNONE, "strake"}))
    system.preconditioner = preconditioning_by(*context_, pc, pmat);
  report_.reset();
  if (task_ == Task::solve) {
    solver_.emplace(system, solver_options());
  } else {
    LonePreconditioner chosen = choose_preconditioner(system, solver_options(), pmat);
    solver_ = std::move(chosen.solver);
    report_ = std::move(chosen.report);
  }
  // A set-up would otherwise call the monitor, and PETSc's monitors expect only iterations.
  solver_->set_stop_check([] { return false; });
  ++full_set_ups_;
}

Options System::solver_options() const {
  Options options = options_;
  const bool has_matrix = matrix_.get() != nullptr || precond_matrix_.get() != nullptr;
  if (side_.block_size > 1 && has_matrix && !is_named(options, "block_size"))
    options.set("block_size", static_cast<double>(side_.block_size));
  return options;
}

Report System::solve(ReadView<Scalar> b, DenseView<Scalar> x, const Options& overrides) {
  return report_.emplace(solver().solve(b, x, overrides));
}

Solver<Scalar>& System::solver(bool transposed) {
  if (!solver_) throw Error(ErrorCode::invalid_argument, "the solver has not been set up");
  if (!transposed) return *solver_;
  if (!transposed_solver_) {
    const Matrix<Scalar>* source =
        precond_matrix_.get() != nullptr ? precond_matrix_.get() : matrix_.get();
    if (source == nullptr || source->info().symmetric) return *solver_;
    const Matrix<Scalar> matrix = transpose(*source);
    LinearSystem<Scalar> system{.matrix = &matrix, .gradient = gradient_.get()};
    side_.describe(system);
    system.nullspace.reset();
    transposed_solver_.emplace(
        system, task_ == Task::precondition && report_ ? report_->options : solver_options());
  }
  return *transposed_solver_;
}

Memory System::memory() const { return shared_memory(*context_); }

void System::view(PetscViewer viewer) const {
  std::string text = fmt::format("Strake {}", version());
  if (context_) text += fmt::format(" on {}, over {}", context_->device(), context_->transport());
  text +=
      fmt::format("\nset-ups: {} in full, {} for new values\n", full_set_ups_, updates_of_values_);
  text += summary_of(side_);
  if (report_) text += task_ == Task::solve ? summary_of(*report_) : tree_of(report_->plan.parts);
  print_lines(viewer, text);
}

}  // namespace strake::petsc
