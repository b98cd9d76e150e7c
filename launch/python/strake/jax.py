"""A sparse solve that JAX can differentiate and compile. docs/drop-in.md is the guide."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import sparse
from jax.experimental.buffer_callback import buffer_callback

from . import _kept_set_ups as kept
from ._borrowed import BorrowedMatrix
from ._borrowed_solver import BorrowedSolver, check_system
from ._dlpack import Borrowed, borrow

__all__ = ["solve"]

_SCALARS = ("float32", "float64", "complex64", "complex128")


def _stream_of(context: Any, array: Borrowed) -> int | None:
    return None if array.gpu is None else int(context.stream)


def _write_ticket(context: Any, out: Any, *_: Any) -> None:
    ticket = borrow(out)
    kept.write_new_ticket(ticket, _stream_of(context, ticket))


def _solve_buffers(
    layout: str, keywords: dict[str, Any], op: str, context: Any, *buffers: Any
) -> None:
    x, _, b, ticket, rows, columns, values = map(borrow, buffers)
    stream = _stream_of(context, x)
    size = b.shape[-1]
    matrix = BorrowedMatrix(layout, (size, size), rows, columns, values, stream)
    solver = kept.solver_for(ticket, stream, lambda: BorrowedSolver(matrix, keywords))
    solver.solve_into(b, x, op, stream)


def _entries_of(A: Any) -> tuple[str, Any, Any, Any]:
    """Returns the format, the rows or their offsets, the columns and the values."""
    if isinstance(A, tuple):
        return "csr", A[2], A[1], A[0]
    if hasattr(A, "tocsr"):
        A = A.tocsr()
        return "csr", A.indptr, A.indices, A.data
    if isinstance(A, sparse.BCSR):
        A = A.to_bcoo()
    if isinstance(A, sparse.CSR):
        return "csr", A.indptr, A.indices, A.data
    if isinstance(A, sparse.COO):
        return "coo", A.row, A.col, A.data
    if isinstance(A, sparse.BCOO):
        if A.n_sparse != 2:
            raise ValueError("the matrix must have no batch or dense dimensions")
        # JAX pads a matrix with entries whose indices lie outside it.
        is_entry = (A.indices < A.shape[0]).all(axis=1)
        rows, columns = jnp.where(is_entry, A.indices.T, 0)
        return "coo", rows, columns, jnp.where(is_entry, A.data, 0)
    # A zero has a gradient too, so each entry of a dense matrix is kept.
    rows, columns = np.indices(A.shape).reshape(2, -1)
    return "coo", rows, columns, jnp.ravel(A)


def solve(A: Any, b: Any, **keywords: Any) -> jax.Array:
    """Returns x with A·x = b. A solve that does not converge raises JAX's runtime error.

    A is a square BCOO, BCSR or dense matrix, a tuple (values, columns, offsets) in CSR,
    or a constant SciPy matrix. b has one column or many. x is differentiable in b and
    in the stored values of A. The keywords are those of strake.Solver, and are static.
    """
    b = jnp.asarray(b)
    shape = (len(A[2]) - 1,) * 2 if isinstance(A, tuple) else tuple(A.shape)
    check_system(shape, b.shape, keywords)
    layout, *arrays = _entries_of(A)
    rows, columns, values = map(jnp.asarray, arrays)
    if values.ndim != 1 or values.shape != columns.shape:
        raise ValueError("the matrix must have one number for each column index")
    dtype = jnp.result_type(values, b, float)
    if dtype.name not in _SCALARS:
        raise TypeError(f"there is no solver of {dtype}")
    index = jnp.result_type(rows, columns, jnp.int32)
    if index.kind != "i":
        raise TypeError(f"the indices are of type {index}, and must be integers")
    rows, columns = rows.astype(index), columns.astype(index)
    values, b = values.astype(dtype), b.astype(dtype)
    if b.size == 0:
        return jnp.zeros_like(b)

    # The solves are separate calls. Each finds their common set-up by this ticket.
    constants = (rows, columns, jax.lax.stop_gradient(values))
    ticket_type = jax.ShapeDtypeStruct((2,), jnp.uint32)
    issue = buffer_callback(_write_ticket, ticket_type, vmap_method="sequential")
    ticket = issue(*constants)

    def solve_with(op: str, _: Any, rhs: jax.Array) -> jax.Array:
        by_row = rhs.reshape(len(rhs), -1).T
        run = buffer_callback(
            partial(_solve_buffers, layout, keywords, op),
            jax.ShapeDtypeStruct(by_row.shape, dtype),
            vmap_method="sequential",
            input_output_aliases={0: 0},
        )
        x: jax.Array = run(jnp.zeros_like(by_row), by_row, ticket, *constants)
        return x.T.reshape(rhs.shape)

    def multiply(x: jax.Array) -> jax.Array:
        """JAX differentiates this product, and never the solves themselves."""
        row_indices = rows
        if layout == "csr":
            numbers, lengths = jnp.arange(shape[0]), jnp.diff(rows)
            row_indices = jnp.repeat(numbers, lengths, total_repeat_length=len(values))
        factors = values if x.ndim == 1 else values[:, None]
        return jax.ops.segment_sum(factors * x[columns], row_indices, shape[0])

    solution: jax.Array = jax.lax.custom_linear_solve(
        multiply, b, partial(solve_with, "n"), partial(solve_with, "t")
    )
    return solution
