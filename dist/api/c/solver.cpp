// The C calls that make a solver, describe its system and destroy it.
#include "dist/api/c/solver_handle.hpp"
#include "dist/api/callers_arrays.hpp"

using namespace strake;
using namespace strake::detail;

namespace {

template <class T>
std::function<void(const T*, T*)> function_of(const strake_solver& solver, strake_apply apply,
                                              void* user) {
  if (apply == nullptr) fail(ErrorCode::invalid_argument, "the callback is a null pointer");
  return [&solver, apply, user](const T* x, T* y) {
    const int code = apply(user, x, y);
    solver.require_not_destroyed();
    if (code != 0) throw std::runtime_error(fmt::format("it returned {}", code));
  };
}

/// Calls change(parts) on a solver that has not been set up.
template <class Change>
strake_status describe(strake_solver* solver, const char* call, Change change) noexcept {
  return exclusively(solver, call, [&](strake_solver& handle) {
    if (handle.is_set_up())
      fail(ErrorCode::invalid_argument, "{} must come before the solver is set up", call);
    std::visit(change, handle.parts);
  });
}

/// Assigns only if no rank has failed, so that all ranks keep the same description.
template <class Part, class Value>
void assign_on_all_ranks(const strake_solver& solver, Part& part, Value value) {
  Access::state(solver.context).comm().check_errors();
  part = std::move(value);
}

template <class T>
Vectors<T> copy_vectors(const strake_solver& solver, const SolverParts<T>& parts,
                        DenseView<const T> view, Along along) {
  if (parts.matrix) return Vectors<T>::copy_of(*parts.matrix, view, along);
  // An empty matrix stands in for the distribution of the operator.
  const std::int64_t rows = Access::state(solver.context).comm().sum(parts.local_rows);
  const Matrix<T> empty(solver.context,
                        Coordinates<T>{.local_rows = parts.local_rows, .cols = rows});
  return Vectors<T>::copy_of(empty, view, along);
}

[[noreturn]] void refuse_with_own_preconditioner(const char* what) {
  fail(ErrorCode::invalid_argument,
       "{} can only serve Strake's preconditioners, and cannot go with a preconditioner callback",
       what);
}

/// Sets `part`, which is one of the matrices in `parts` that serve the preconditioner.
template <class T>
void set_side_matrix(const strake_solver& solver, const SolverParts<T>& parts,
                     std::optional<Matrix<T>>& part, const strake_matrix* matrix,
                     const std::string& noun) {
  const strake_matrix& given = required(matrix, "the " + noun);
  if (parts.preconditioner.apply) refuse_with_own_preconditioner(("a " + noun).c_str());
  if (given.matrix.index() != solver.parts.index())
    fail(ErrorCode::invalid_argument, "the {} must have the scalar type of the solver", noun);
  assign_on_all_ranks(solver, part, std::get<Matrix<T>>(given.matrix));
}

template <class V>
std::vector<V> copy_to_host(const strake_solver& solver, Memory memory, const V* values,
                            Count count, std::string_view name) {
  Runtime& runtime = Access::state(solver.context);
  require_array(runtime, memory, values, count, alignof(V), name);
  std::vector<V> copy(count);
  device_for(runtime, memory).transfer(copy.data(), values, count * sizeof(V));
  return copy;
}

}  // namespace

strake_status strake_solver_create(strake_matrix* matrix, const strake_options* options,
                                   strake_solver** solver) {
  return make_together(matrix, "strake_solver_create", solver, [&](strake_matrix& handle) {
    return std::visit(
        [&]<class T>(const Matrix<T>& typed) {
          return std::make_unique<strake_solver>(
              strake_solver{handle.context, options_or_defaults(options), SolverParts<T>{typed}});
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
          auto made = std::make_unique<strake_solver>(strake_solver{
              on.context, options_or_defaults(options), SolverParts<T>{{}, local_rows}});
          std::get<SolverParts<T>>(made->parts).product = {function_of<T>(*made, product, user),
                                                           memory_of(memory)};
          return made;
        });
      });
}

strake_status strake_solver_set_precond_matrix(strake_solver* solver, strake_matrix* matrix) {
  return describe(solver, "strake_solver_set_precond_matrix", [&]<class T>(SolverParts<T>& parts) {
    set_side_matrix(*solver, parts, parts.precond_matrix, matrix, "preconditioning matrix");
  });
}

strake_status strake_solver_set_nullspace(strake_solver* solver, int scalar, int memory,
                                          int64_t columns, int64_t rows, const void* vectors) {
  return describe(solver, "strake_solver_set_nullspace", [&]<class T>(SolverParts<T>& parts) {
    require_scalar(scalar, solver->parts.index());
    const DenseView<const T> view{static_cast<const T*>(vectors), memory_of(memory), rows, columns};
    assign_on_all_ranks(*solver, parts.nullspace,
                        copy_vectors(*solver, parts, view, Along::columns));
  });
}

strake_status strake_solver_set_near_nullspace(strake_solver* solver, int scalar, int memory,
                                               int64_t columns, int64_t rows, const void* vectors) {
  return describe(solver, "strake_solver_set_near_nullspace", [&]<class T>(SolverParts<T>& parts) {
    require_scalar(scalar, solver->parts.index());
    if (parts.preconditioner.apply) refuse_with_own_preconditioner("near-null vectors");
    const DenseView<const T> view{static_cast<const T*>(vectors), memory_of(memory), rows, columns};
    assign_on_all_ranks(*solver, parts.near_nullspace,
                        copy_vectors(*solver, parts, view, Along::rows));
  });
}

strake_status strake_solver_set_fields(strake_solver* solver, int64_t rows, const int32_t* fields) {
  return describe(solver, "strake_solver_set_fields", [&]<class T>(SolverParts<T>& parts) {
    assign_on_all_ranks(
        *solver, parts.fields,
        copy_to_host(*solver, Memory::host, fields, size_of(rows, "rows"), "fields"));
  });
}

strake_status strake_solver_set_schur_matrix(strake_solver* solver, strake_matrix* matrix) {
  return describe(solver, "strake_solver_set_schur_matrix", [&]<class T>(SolverParts<T>& parts) {
    set_side_matrix(*solver, parts, parts.schur_matrix, matrix, "Schur matrix");
  });
}

strake_status strake_solver_set_gradient(strake_solver* solver, strake_matrix* matrix) {
  return describe(solver, "strake_solver_set_gradient", [&]<class T>(SolverParts<T>& parts) {
    set_side_matrix(*solver, parts, parts.gradient, matrix, "gradient");
  });
}

strake_status strake_solver_set_coordinates(strake_solver* solver, int memory, int64_t columns,
                                            int64_t rows, const double* coordinates) {
  return describe(solver, "strake_solver_set_coordinates", [&]<class T>(SolverParts<T>& parts) {
    if (parts.preconditioner.apply) refuse_with_own_preconditioner("coordinates");
    // This cannot wait for the set-up, since it decides how much is copied.
    if (columns != 2 && columns != 3)
      fail(ErrorCode::invalid_argument, "coordinates have 2 or 3 columns, not {}", columns);
    const Count count = size_of(rows, "rows") * columns;
    assign_on_all_ranks(
        *solver, parts.coordinates,
        NodeCoordinates{copy_to_host(*solver, memory_of(memory), coordinates, count, "coordinates"),
                        rows, columns});
  });
}

strake_status strake_solver_set_preconditioner(strake_solver* solver, int memory,
                                               strake_apply preconditioner, void* user) {
  return describe(solver, "strake_solver_set_preconditioner", [&]<class T>(SolverParts<T>& parts) {
    if (parts.near_nullspace) refuse_with_own_preconditioner("near-null vectors");
    if (parts.precond_matrix) refuse_with_own_preconditioner("a preconditioning matrix");
    if (parts.schur_matrix) refuse_with_own_preconditioner("a Schur matrix");
    if (parts.gradient) refuse_with_own_preconditioner("a gradient");
    if (parts.coordinates) refuse_with_own_preconditioner("coordinates");
    assign_on_all_ranks(
        *solver, parts.preconditioner,
        Callback<T>{function_of<T>(*solver, preconditioner, user), memory_of(memory)});
  });
}

strake_status strake_solver_set_product_adjoint(strake_solver* solver, strake_apply adjoint,
                                                void* user) {
  return describe(solver, "strake_solver_set_product_adjoint", [&]<class T>(SolverParts<T>& parts) {
    if (parts.matrix)
      fail(ErrorCode::invalid_argument, "only a matrix-free solver takes its product's adjoint");
    assign_on_all_ranks(*solver, parts.product.apply_adjoint,
                        function_of<T>(*solver, adjoint, user));
  });
}

strake_status strake_solver_set_preconditioner_adjoint(strake_solver* solver, strake_apply adjoint,
                                                       void* user) {
  const auto set = [&]<class T>(SolverParts<T>& parts) {
    if (!parts.preconditioner.apply)
      fail(ErrorCode::invalid_argument, "set the preconditioner before its adjoint");
    assign_on_all_ranks(*solver, parts.preconditioner.apply_adjoint,
                        function_of<T>(*solver, adjoint, user));
  };
  return describe(solver, "strake_solver_set_preconditioner_adjoint", set);
}

strake_status strake_solver_set_monitor(strake_solver* solver, strake_monitor monitor, void* user) {
  return locally([&] {
    strake_solver& handle = required(solver, "the handle");
    handle.monitor = monitor;
    handle.monitors_user = user;
  });
}

strake_status strake_solver_show_iterates(strake_solver* solver, int show) {
  return locally([&] { required(solver, "the handle").shows_iterates = show != 0; });
}

strake_status strake_solver_set_stop_check(strake_solver* solver, strake_stop_check stops,
                                           void* user) {
  return locally([&] {
    strake_solver& handle = required(solver, "the handle");
    handle.stop_check = stops;
    handle.stop_checks_user = user;
  });
}

strake_status strake_solver_keep_preconditioner(strake_solver* solver, int keep) {
  return locally([&] { required(solver, "the handle").keeps_preconditioner = keep != 0; });
}

void strake_solver_destroy(strake_solver* solver) {
  if (solver != nullptr && solver->is_busy) {
    solver->is_destroyed = true;
  } else {
    delete solver;
  }
}
