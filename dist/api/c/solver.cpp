#include "dist/api/c/handles.hpp"

using namespace strake;
using namespace strake::detail;

namespace {

/// What a solver is made from, and then the solver.
template <class T>
struct Parts {
  std::optional<Matrix<T>> matrix;
  std::int64_t local_rows = 0;
  Callback<T> product{};
  Callback<T> preconditioner{};
  std::optional<Vectors<T>> near_nullspace{};
  std::optional<Solver<T>> solver{};

  Solver<T>& set_up(const Context& context, const Options& options) {
    if (solver) return *solver;
    if (!matrix) return solver.emplace(context, local_rows, product, options, preconditioner);
    if (preconditioner.apply) return solver.emplace(*matrix, options, preconditioner);
    if (!near_nullspace) return solver.emplace(*matrix, options);
    Solver<T>& made = solver.emplace(*matrix, options, *near_nullspace);
    near_nullspace.reset();
    return made;
  }

  void require_not_set_up() const {
    if (solver) fail(ErrorCode::invalid_argument, "that must come before the solver is set up");
  }
};

[[noreturn]] void refuse_both() {
  fail(ErrorCode::invalid_argument, "near-null vectors are for amg, and do not go with callbacks");
}

}  // namespace

struct strake_solver {
  Context context;
  Options options;
  AnyScalar<Parts> parts;
  strake_monitor monitor = nullptr;
  void* monitors_user = nullptr;
  bool keeps_preconditioner = false;
  std::optional<Report> report{};
  std::string json{};
  bool is_busy = false;
  bool is_destroyed = false;  ///< By a callback, so the running call must delete it.

  /// Ends the running call before another callback gets data that its owner may have freed.
  void require_not_destroyed() const {
    if (is_destroyed) fail(ErrorCode::callback, "a solver was destroyed by its own callback");
  }

  template <class T>
  Callback<T> callback_of(strake_apply apply, void* user, int memory) const {
    if (apply == nullptr) fail(ErrorCode::invalid_argument, "the callback is a null pointer");
    return {[this, apply, user](const T* x, T* y) {
              const int code = apply(user, x, y);
              require_not_destroyed();
              if (code != 0) throw std::runtime_error(fmt::format("it returned {}", code));
            },
            memory_of(memory)};
  }

  /// It follows a monitor that a callback replaces or takes away.
  [[nodiscard]] std::function<bool(const Progress&)> latest_monitor() const {
    if (monitor == nullptr) return {};
    return [this](const Progress& now) {
      const int code = monitor != nullptr ? monitor(monitors_user, now.iteration, now.residual) : 0;
      require_not_destroyed();
      if (code < 0) throw std::runtime_error(fmt::format("it returned {}", code));
      return code > 0;
    };
  }

  [[nodiscard]] const Report& last_report() const {
    if (!report) {
      fail(ErrorCode::invalid_argument,
           "there is no solve to report on: none has ended, or the last one failed");
    }
    return *report;
  }

  /// body(solver), once it is set up.
  template <class Body>
  void use(Body body) {
    std::visit(
        [&](auto& typed) {
          auto& solver = typed.set_up(context, options);
          solver.keep_preconditioner(keeps_preconditioner);
          body(solver);
        },
        parts);
  }
};

namespace {

/// As together, but the solver's callbacks can neither enter it again nor free it meanwhile.
template <class Body>
strake_status exclusively(strake_solver* solver, const char* call, Body body) noexcept {
  if (solver == nullptr) return failure(STRAKE_INVALID_ARGUMENT, "the handle is a null pointer");
  // This is local, since a callback may run on one rank alone.
  if (solver->is_busy)
    return failure(STRAKE_INVALID_ARGUMENT, "a solver was called from its own callback");
  solver->is_busy = true;
  const strake_status status = together(solver, call, body);
  solver->is_busy = false;
  if (solver->is_destroyed) delete solver;
  return status;
}

}  // namespace

strake_status strake_solver_create(strake_matrix* matrix, const strake_options* options,
                                   strake_solver** solver) {
  return make_together(matrix, "strake_solver_create", solver, [&](strake_matrix& handle) {
    return std::visit(
        [&]<class T>(const Matrix<T>& typed) {
          return std::make_unique<strake_solver>(
              strake_solver{handle.context, options_or_defaults(options), Parts<T>{typed}});
        },
        handle.matrix);
  });
}

strake_status strake_solver_create_matrix_free(strake_context* context, int scalar, int memory,
                                               int64_t local_rows, strake_apply product, void* user,
                                               const strake_options* options,
                                               strake_solver** solver) {
  return make_together(
      context, "strake_solver_create_matrix_free", solver, [&](strake_context& on) {
        return with_scalar(on.context, scalar, [&]<class T>(T /*zero*/) {
          auto made = std::make_unique<strake_solver>(
              strake_solver{on.context, options_or_defaults(options), Parts<T>{{}, local_rows}});
          std::get<Parts<T>>(made->parts).product = made->callback_of<T>(product, user, memory);
          return made;
        });
      });
}

strake_status strake_solver_set_near_nullspace(strake_solver* solver, int scalar, int memory,
                                               int64_t columns, int64_t rows, const void* vectors) {
  return exclusively(solver, "strake_solver_set_near_nullspace", [&](strake_solver& handle) {
    require_scalar(scalar, handle.parts.index());
    const auto set = [&]<class T>(Parts<T>& parts) {
      parts.require_not_set_up();
      if (!parts.matrix || parts.preconditioner.apply) refuse_both();
      parts.near_nullspace = Vectors<T>::copy_of(
          *parts.matrix, {static_cast<const T*>(vectors), memory_of(memory), rows, columns});
    };
    std::visit(set, handle.parts);
  });
}

strake_status strake_solver_set_preconditioner(strake_solver* solver, int memory,
                                               strake_apply preconditioner, void* user) {
  return exclusively(solver, "strake_solver_set_preconditioner", [&](strake_solver& handle) {
    const auto set = [&]<class T>(Parts<T>& parts) {
      parts.require_not_set_up();
      if (parts.near_nullspace) refuse_both();
      Callback<T> callback = handle.callback_of<T>(preconditioner, user, memory);
      Access::state(handle.context).comm().check_errors();
      parts.preconditioner = std::move(callback);
    };
    std::visit(set, handle.parts);
  });
}

strake_status strake_solver_set_up(strake_solver* solver) {
  return exclusively(solver, "strake_solver_set_up",
                     [](strake_solver& handle) { handle.use([](auto& /*solver*/) {}); });
}

strake_status strake_solver_set_monitor(strake_solver* solver, strake_monitor monitor, void* user) {
  return locally([&] {
    strake_solver& handle = required(solver, "the handle");
    handle.monitor = monitor;
    handle.monitors_user = user;
  });
}

strake_status strake_solver_keep_preconditioner(strake_solver* solver, int keep) {
  return locally([&] { required(solver, "the handle").keeps_preconditioner = keep != 0; });
}

strake_status strake_solve(strake_solver* solver, int scalar, int memory, int64_t columns,
                           int64_t b_rows, const void* b, int64_t x_rows, void* x) {
  if (solver != nullptr && !solver->is_busy) solver->report.reset();
  std::string why_not;
  const strake_status status = exclusively(solver, "strake_solve", [&](strake_solver& handle) {
    const bool is_double = is_double_for(scalar, handle.parts.index());
    const Memory where = memory_of(memory);
    handle.use([&]<class T>(Solver<T>& typed) {
      using D = DoubleOf<T>;
      typed.set_monitor(handle.latest_monitor());
      Report report =
          is_double ? typed.solve_from_double({static_cast<const D*>(b), where, b_rows, columns},
                                              {static_cast<D*>(x), where, x_rows, columns})
                    : typed.solve({static_cast<const T*>(b), where, b_rows, columns},
                                  {static_cast<T*>(x), where, x_rows, columns});
      if (report.status != Status::converged)
        why_not = fmt::format("{}: {}", to_string(report.status), report.message);
      handle.report = std::move(report);
    });
    handle.json.clear();
  });
  return status != STRAKE_OK || why_not.empty() ? status
                                                : failure(STRAKE_NOT_CONVERGED, why_not.c_str());
}

strake_status strake_precondition(strake_solver* solver, int scalar, int memory, int64_t columns,
                                  int64_t rows, const void* x, void* y) {
  return exclusively(solver, "strake_precondition", [&](strake_solver& handle) {
    require_scalar(scalar, handle.parts.index());
    const Memory where = memory_of(memory);
    handle.use([&]<class T>(Solver<T>& typed) {
      typed.precondition({static_cast<const T*>(x), where, rows, columns},
                         {static_cast<T*>(y), where, rows, columns});
    });
  });
}

strake_status strake_solver_report(strake_solver* solver, int64_t* iterations, double* residual,
                                   const char** json) {
  return locally([&] {
    strake_solver& handle = required(solver, "the handle");
    const Report& report = handle.last_report();
    if (iterations != nullptr) *iterations = report.iterations;
    if (residual != nullptr) *residual = report.residual;
    if (json == nullptr) return;
    if (handle.json.empty()) handle.json = to_json(report);
    *json = handle.json.c_str();
  });
}

strake_status strake_solver_accuracy(strake_solver* solver, double* backward_error,
                                     double* error_estimate) {
  return locally([&] {
    const Report& report = required(solver, "the handle").last_report();
    if (backward_error != nullptr) *backward_error = report.backward_error;
    if (error_estimate != nullptr) *error_estimate = report.error_estimate;
  });
}

void strake_solver_destroy(strake_solver* solver) {
  if (solver != nullptr && solver->is_busy) {
    solver->is_destroyed = true;
  } else {
    delete solver;
  }
}
