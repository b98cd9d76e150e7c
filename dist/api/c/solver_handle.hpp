// What a C solver handle holds. C describes a system in several calls, so the handle collects the
// parts and makes the C++ solver at its first use.
#pragma once

#include "dist/api/c/handles.hpp"

namespace strake::detail {

/// The parts of a linear system, and the solver once it has been made from them.
template <class T>
struct SolverParts {
  std::optional<Matrix<T>> matrix{};
  std::int64_t local_rows = 0;  ///< Of a matrix-free operator.
  Callback<T> product{};
  Callback<T> preconditioner{};
  std::optional<Matrix<T>> precond_matrix{};
  std::optional<Vectors<T>> near_nullspace{};
  std::optional<Vectors<T>> nullspace{};
  std::optional<std::vector<std::int32_t>> fields{};
  std::optional<Matrix<T>> schur_matrix{};
  std::optional<Matrix<T>> gradient{};
  std::optional<NodeCoordinates> coordinates{};
  std::optional<Solver<T>> solver{};

  /// Its set-up is left to its first call, where a callback can stop it.
  Solver<T>& make_solver(const Context& context, const Options& options) {
    if (solver) return *solver;
    if (near_nullspace && !matrix && !precond_matrix) {
      fail(ErrorCode::invalid_argument,
           "near-null vectors are for amg, which needs a matrix or a preconditioning matrix");
    }
    const LinearSystem<T> system{
        .matrix = matrix ? &*matrix : nullptr,
        .product = product,
        .context = &context,
        .local_rows = local_rows,
        .precond_matrix = precond_matrix ? &*precond_matrix : nullptr,
        .preconditioner = preconditioner,
        .near_nullspace = view_of(near_nullspace),
        .nullspace = view_of(nullspace),
        .fields = fields,
        .schur_matrix = schur_matrix ? &*schur_matrix : nullptr,
        .gradient = gradient ? &*gradient : nullptr,
        .coordinates = coordinates ? std::optional(coordinates->view()) : std::nullopt};
    return solver.emplace(system, options, DeferSetUp{});
  }

  /// Frees the arrays of which the solver has its own copies.
  void drop_arrays() {
    near_nullspace.reset();
    nullspace.reset();
    fields.reset();
    coordinates.reset();
  }

  static std::optional<DenseView<const T>> view_of(const std::optional<Vectors<T>>& vectors) {
    if (!vectors) return std::nullopt;
    const auto& stored = Access::state(*vectors).vectors;
    return DenseView<const T>{.data = reinterpret_cast<const T*>(stored.values.data()),
                              .memory = Memory::device,
                              .rows = stored.local_rows(),
                              .columns = stored.columns};
  }
};

}  // namespace strake::detail

struct strake_solver {
  strake::Context context;
  strake::Options options;
  strake::detail::AnyScalar<strake::detail::SolverParts> parts;
  strake_monitor monitor = nullptr;
  void* monitors_user = nullptr;
  strake_stop_check stop_check = nullptr;
  void* stop_checks_user = nullptr;
  bool keeps_preconditioner = false;
  bool shows_iterates = false;
  std::optional<strake::Report> report{};
  std::string json{};
  bool is_busy = false;
  bool is_destroyed = false;  ///< A callback has destroyed it, so the running call must delete it.

  /// Ends the running call before another callback gets data that its owner may have freed.
  void require_not_destroyed() const {
    if (!is_destroyed) return;
    strake::detail::fail(strake::ErrorCode::callback, "a solver was destroyed by its own callback");
  }

  [[nodiscard]] bool is_set_up() const {
    return std::visit([](const auto& typed) { return typed.solver.has_value(); }, parts);
  }

  /// Makes the solver if there is none, and calls body(solver). If its first call fails, the
  /// description may still be mended.
  template <class Body>
  void use(Body body) {
    std::visit(
        [&](auto& typed) {
          const bool is_new = !typed.solver;
          auto& solver = typed.make_solver(context, options);
          solver.keep_preconditioner(keeps_preconditioner);
          solver.show_iterates(shows_iterates);
          try {
            body(solver);
          } catch (...) {
            if (is_new) typed.solver.reset();
            throw;
          }
          typed.drop_arrays();
        },
        parts);
  }
};

namespace strake::detail {

/// Returns call(). While that runs, the solver's callbacks can neither enter the solver nor free
/// it.
template <class Call>
strake_status while_busy(strake_solver* solver, Call call) noexcept {
  if (solver == nullptr) return failure(STRAKE_INVALID_ARGUMENT, "the handle is a null pointer");
  // This check is local, since a callback may run on one rank alone.
  if (solver->is_busy)
    return failure(STRAKE_INVALID_ARGUMENT, "a solver was called from its own callback");
  solver->is_busy = true;
  const strake_status status = call();
  solver->is_busy = false;
  if (solver->is_destroyed) delete solver;
  return status;
}

/// Calls body(*solver) as `together` does, with the protection of while_busy.
template <class Body>
strake_status exclusively(strake_solver* solver, const char* call, Body body) noexcept {
  return while_busy(solver, [&] { return together(solver, call, body); });
}

}  // namespace strake::detail
