// The C calls that set up, solve, apply the preconditioner and read the report.
#include "dist/api/c/solver_handle.hpp"

using namespace strake;
using namespace strake::detail;

namespace {

/// Whether a monitor or a stop check that has returned `code` asks for a stop.
bool asks_for_stop(const strake_solver& solver, int code) {
  solver.require_not_destroyed();
  if (code < 0) throw std::runtime_error(fmt::format("it returned {}", code));
  return code > 0;
}

/// Both are looked up at each call, since a callback may replace them or take them away.
template <class T>
void pass_on_monitor_and_stop_check(const strake_solver& solver, Solver<T>& typed) {
  const auto monitor = [&solver](const Progress& now) {
    return solver.monitor != nullptr &&
           asks_for_stop(solver, solver.monitor(solver.monitors_user, now.iteration, now.residual));
  };
  const auto stop_check = [&solver] {
    return solver.stop_check != nullptr &&
           asks_for_stop(solver, solver.stop_check(solver.stop_checks_user));
  };
  typed.set_monitor(solver.monitor != nullptr ? monitor : std::function<bool(const Progress&)>());
  typed.set_stop_check(solver.stop_check != nullptr ? stop_check : std::function<bool()>());
}

const Report& last_report(const strake_solver& solver) {
  if (!solver.report) {
    fail(ErrorCode::invalid_argument,
         "there is no solve to report on: none has ended, or the last one failed");
  }
  return *solver.report;
}

strake_stop_reason stop_reason_of(Status status) {
  static_assert(static_cast<int>(Status::converged) == STRAKE_STOP_CONVERGED &&
                static_cast<int>(Status::iteration_limit) == STRAKE_STOP_ITERATION_LIMIT &&
                static_cast<int>(Status::time_limit) == STRAKE_STOP_TIME_LIMIT &&
                static_cast<int>(Status::stagnated) == STRAKE_STOP_STAGNATED &&
                static_cast<int>(Status::breakdown) == STRAKE_STOP_BREAKDOWN &&
                static_cast<int>(Status::zero_pivot) == STRAKE_STOP_ZERO_PIVOT &&
                static_cast<int>(Status::singular) == STRAKE_STOP_SINGULAR &&
                static_cast<int>(Status::interrupted) == STRAKE_STOP_INTERRUPTED);
  return static_cast<strake_stop_reason>(status);
}

}  // namespace

strake_status strake_solver_set_up(strake_solver* solver) {
  std::optional<Status> stop;
  const strake_status status =
      exclusively(solver, "strake_solver_set_up", [&](strake_solver& handle) {
        handle.use([&](auto& typed) {
          pass_on_monitor_and_stop_check(handle, typed);
          stop = typed.set_up();
        });
      });
  if (status != STRAKE_OK || !stop) return status;
  return failure(STRAKE_NOT_CONVERGED, stop == Status::time_limit
                                           ? "time_limit: the set-up was stopped"
                                           : "interrupted: the set-up was stopped");
}

strake_status strake_solve(strake_solver* solver, int scalar, int memory, int64_t columns,
                           int64_t b_rows, const void* b, int64_t x_rows, void* x) {
  return strake_solve_with(solver, nullptr, scalar, memory, columns, b_rows, b, x_rows, x);
}

strake_status strake_solve_with(strake_solver* solver, const strake_options* overrides, int scalar,
                                int memory, int64_t columns, int64_t b_rows, const void* b,
                                int64_t x_rows, void* x) {
  if (solver != nullptr && !solver->is_busy) solver->report.reset();
  std::string why_not;
  const strake_status status = exclusively(solver, "strake_solve", [&](strake_solver& handle) {
    const bool is_double = is_double_for(scalar, handle.parts.index());
    const Memory where = memory_of(memory);
    const Options changed = options_or_defaults(overrides);
    handle.use([&]<class T>(Solver<T>& typed) {
      using D = DoubleOf<T>;
      pass_on_monitor_and_stop_check(handle, typed);
      Report report =
          is_double ? typed.solve_from_double({static_cast<const D*>(b), where, b_rows, columns},
                                              {static_cast<D*>(x), where, x_rows, columns}, changed)
                    : typed.solve({static_cast<const T*>(b), where, b_rows, columns},
                                  {static_cast<T*>(x), where, x_rows, columns}, changed);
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

strake_status strake_precondition_async(strake_solver* solver, int scalar, int64_t columns,
                                        int64_t rows, const void* x, void* y) {
  const auto apply = [&](strake_solver& handle) {
    require_scalar(scalar, handle.parts.index());
    handle.use([&]<class T>(Solver<T>& typed) {
      typed.precondition_async({static_cast<const T*>(x), Memory::device, rows, columns},
                               {static_cast<T*>(y), Memory::device, rows, columns});
    });
  };
  return while_busy(solver, [&] {
    // Only the call that makes the solver may synchronise the ranks on the host.
    bool is_set_up = false;
    locally([&] { is_set_up = solver->is_set_up(); });
    if (!is_set_up) return together(solver, "strake_precondition_async", apply);
    return locally([&] { apply(*solver); });
  });
}

strake_status strake_solver_report(strake_solver* solver, int64_t* iterations, double* residual,
                                   const char** json) {
  return locally([&] {
    strake_solver& handle = required(solver, "the handle");
    const Report& report = last_report(handle);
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
    const Report& report = last_report(required(solver, "the handle"));
    if (backward_error != nullptr) *backward_error = report.backward_error;
    if (error_estimate != nullptr) *error_estimate = report.error_estimate;
  });
}

strake_status strake_solver_stop_reason(strake_solver* solver, strake_stop_reason* reason) {
  return locally([&] {
    const Report& report = last_report(required(solver, "the handle"));
    required(reason, "the place for the reason") = stop_reason_of(report.status);
  });
}
