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

template <class T>
Callback<T> callback_of(strake_apply apply, void* user, int memory) {
  if (apply == nullptr) fail(ErrorCode::invalid_argument, "the callback is a null pointer");
  return {[apply, user](const T* x, T* y) {
            if (const int code = apply(user, x, y); code != 0)
              throw std::runtime_error(fmt::format("it returned {}", code));
          },
          memory_of(memory)};
}

[[noreturn]] void refuse_both() {
  fail(ErrorCode::invalid_argument, "near-null vectors are for amg, and do not go with callbacks");
}

}  // namespace

struct strake_solver {
  Context context;
  Options options;
  AnyScalar<Parts> parts;
  std::function<bool(const Progress&)> monitor{};
  bool keeps_preconditioner = false;
  std::optional<Report> report{};
  std::string json{};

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
          return std::make_unique<strake_solver>(
              strake_solver{on.context, options_or_defaults(options),
                            Parts<T>{{}, local_rows, callback_of<T>(product, user, memory)}});
        });
      });
}

strake_status strake_solver_set_near_nullspace(strake_solver* solver, int scalar, int memory,
                                               int64_t columns, int64_t rows, const void* vectors) {
  return together(solver, "strake_solver_set_near_nullspace", [&](strake_solver& handle) {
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
  return together(solver, "strake_solver_set_preconditioner", [&](strake_solver& handle) {
    const auto set = [&]<class T>(Parts<T>& parts) {
      parts.require_not_set_up();
      if (parts.near_nullspace) refuse_both();
      Callback<T> callback = callback_of<T>(preconditioner, user, memory);
      Access::state(handle.context).team().agree();
      parts.preconditioner = std::move(callback);
    };
    std::visit(set, handle.parts);
  });
}

strake_status strake_solver_set_up(strake_solver* solver) {
  return together(solver, "strake_solver_set_up",
                  [](strake_solver& handle) { handle.use([](auto& /*solver*/) {}); });
}

strake_status strake_solver_set_monitor(strake_solver* solver, strake_monitor monitor, void* user) {
  return locally([&] {
    auto& kept = required(solver, "the handle").monitor = nullptr;
    if (monitor == nullptr) return;
    kept = [=](const Progress& now) {
      const int code = monitor(user, now.iteration, now.residual);
      if (code < 0) throw std::runtime_error(fmt::format("it returned {}", code));
      return code > 0;
    };
  });
}

strake_status strake_solver_keep_preconditioner(strake_solver* solver, int keep) {
  return locally([&] { required(solver, "the handle").keeps_preconditioner = keep != 0; });
}

strake_status strake_solve(strake_solver* solver, int scalar, int memory, int64_t columns,
                           int64_t b_rows, const void* b, int64_t x_rows, void* x) {
  std::string why_not;
  const strake_status status = together(solver, "strake_solve", [&](strake_solver& handle) {
    require_scalar(scalar, handle.parts.index());
    const Memory where = memory_of(memory);
    handle.use([&]<class T>(Solver<T>& typed) {
      typed.set_monitor(handle.monitor);
      const Report& report =
          handle.report.emplace(typed.solve({static_cast<const T*>(b), where, b_rows, columns},
                                            {static_cast<T*>(x), where, x_rows, columns}));
      if (report.status != Status::converged)
        why_not = fmt::format("{}: {}", to_string(report.status), report.message);
    });
    handle.json.clear();
  });
  return status != STRAKE_OK || why_not.empty() ? status
                                                : failure(STRAKE_NOT_CONVERGED, why_not.c_str());
}

strake_status strake_precondition(strake_solver* solver, int scalar, int memory, int64_t columns,
                                  int64_t rows, const void* x, void* y) {
  return together(solver, "strake_precondition", [&](strake_solver& handle) {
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
    if (!handle.report) fail(ErrorCode::invalid_argument, "there has been no solve to report on");
    if (iterations != nullptr) *iterations = handle.report->iterations;
    if (residual != nullptr) *residual = handle.report->residual;
    if (json == nullptr) return;
    if (handle.json.empty()) handle.json = to_json(*handle.report);
    *json = handle.json.c_str();
  });
}

void strake_solver_destroy(strake_solver* solver) { delete solver; }
