"""The C interface, with the names of strake.h. A test compares the two."""

import ctypes
from ctypes import c_char_p, c_double, c_int, c_int64, c_void_p
from typing import Annotated, Any

from ._library import Handle, declared

SCALARS = {"float32": 101, "float64": 102, "complex64": 103, "complex128": 104}
HOST, DEVICE = 201, 202
INDICES = {"int32": 301, "int64": 302}

Apply = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)
Monitor = ctypes.CFUNCTYPE(c_int, c_void_p, c_int64, c_double)
StopCheck = ctypes.CFUNCTYPE(c_int, c_void_p)

Int = Annotated[int, c_int]
Int64 = Annotated[int, c_int64]
Text = Annotated[bytes, c_char_p]
Pointer = Annotated[Any, c_void_p]


class Options(Handle):
    kind = "options"


class Context(Handle):
    kind = "context"


class Matrix(Handle):
    kind = "matrix"


class Solver(Handle):
    kind = "solver"


class Structure(ctypes.Structure):
    _fields_ = (
        ("fixed_unknowns", c_int64),
        ("constraints", c_int64),
        ("eliminable_constraints", c_int64),
        ("border_rows", c_int64),
        ("node_size", c_int),
        ("is_by_component", c_int),
        ("is_scattered", c_int),
        ("pressure", c_int),
        ("constant_null_field", c_int),
    )


# The declarations have no bodies.
# mypy: disable-error-code="empty-body"


@declared
def allows_threads(allows: Pointer) -> None: ...


@declared
def options_create() -> Options: ...


@declared
def options_set(options: Options, name: Text, value: Text) -> None: ...


@declared
def context_create_fortran(communicator: Pointer, options: Options) -> Context: ...


@declared
def context_set_stream(context: Context, stream: Pointer) -> None: ...


@declared
def matrix_from_csr(
    context: Context,
    scalar: Int,
    memory: Int,
    index: Int,
    base: Int,
    local_rows: Int64,
    cols: Int64,
    entries: Int64,
    offsets: Pointer,
    columns: Pointer,
    values: Pointer,
) -> Matrix: ...


@declared
def matrix_from_coo(
    context: Context,
    scalar: Int,
    memory: Int,
    index: Int,
    base: Int,
    local_rows: Int64,
    cols: Int64,
    entries: Int64,
    rows: Pointer,
    columns: Pointer,
    values: Pointer,
) -> Matrix: ...


@declared
def matrix_to_single(matrix: Matrix) -> Matrix: ...


@declared
def matrix_set_values(
    matrix: Matrix, scalar: Int, memory: Int, entries: Int64, values: Pointer
) -> None: ...


@declared
def find_structure(matrix: Matrix, structure: Pointer) -> None: ...


@declared
def solver_create(matrix: Matrix, options: Options) -> Solver: ...


@declared
def solver_create_matrix_free(
    context: Context,
    scalar: Int,
    memory: Int,
    local_rows: Int64,
    product: Pointer,
    user: Pointer,
    options: Options,
) -> Solver: ...


@declared
def solver_set_precond_matrix(solver: Solver, matrix: Matrix) -> None: ...


@declared
def solver_set_nullspace(
    solver: Solver,
    scalar: Int,
    memory: Int,
    columns: Int64,
    rows: Int64,
    vectors: Pointer,
) -> None: ...


@declared
def solver_set_near_nullspace(
    solver: Solver,
    scalar: Int,
    memory: Int,
    columns: Int64,
    rows: Int64,
    vectors: Pointer,
) -> None: ...


@declared
def solver_set_fields(solver: Solver, rows: Int64, fields: Pointer) -> None: ...


@declared
def solver_set_schur_matrix(solver: Solver, matrix: Matrix) -> None: ...


@declared
def solver_set_gradient(solver: Solver, matrix: Matrix) -> None: ...


@declared
def solver_set_coordinates(
    solver: Solver, memory: Int, columns: Int64, rows: Int64, coordinates: Pointer
) -> None: ...


@declared
def solver_set_preconditioner(
    solver: Solver, memory: Int, preconditioner: Pointer, user: Pointer
) -> None: ...


@declared
def solver_set_product_adjoint(
    solver: Solver, adjoint: Pointer, user: Pointer
) -> None: ...


@declared
def solver_set_preconditioner_adjoint(
    solver: Solver, adjoint: Pointer, user: Pointer
) -> None: ...


@declared
def solver_set_up(solver: Solver) -> None: ...


@declared
def solver_set_monitor(solver: Solver, monitor: Pointer, user: Pointer) -> None: ...


@declared
def solver_show_iterates(solver: Solver, show: Int) -> None: ...


@declared
def solver_set_stop_check(solver: Solver, stops: Pointer, user: Pointer) -> None: ...


@declared
def solver_keep_preconditioner(solver: Solver, keep: Int) -> None: ...


@declared
def solve_with(
    solver: Solver,
    overrides: Options,
    scalar: Int,
    memory: Int,
    columns: Int64,
    b_rows: Int64,
    b: Pointer,
    x_rows: Int64,
    x: Pointer,
) -> None: ...


@declared
def precondition(
    solver: Solver,
    scalar: Int,
    memory: Int,
    columns: Int64,
    rows: Int64,
    x: Pointer,
    y: Pointer,
) -> None: ...


@declared
def precondition_async(
    solver: Solver, scalar: Int, columns: Int64, rows: Int64, x: Pointer, y: Pointer
) -> None: ...


@declared
def solver_report(
    solver: Solver, iterations: Pointer, residual: Pointer, json: Pointer
) -> None: ...
