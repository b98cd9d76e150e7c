"""Describes a linear system to the library, and sets its solver up."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import _arrays as arrays
from . import _c as c
from ._callbacks import Callbacks
from ._context import Claim, follow_stream, open_context, together, widest
from ._matrix import Matrix, as_matrix
from ._operators import LinearMap, adjoint_of, product_of
from ._options import options_handle
from ._scalars import as_columns, double_of, is_beyond_double, scalar_type
from ._side_data import as_coordinates, as_fields, require_same_parts


def describe(array: Any) -> tuple[int, int, int]:
    """Returns the scalar type, the memory and the columns, as the C calls take them."""
    return c.SCALARS[array.dtype.name], arrays.memory_of(array), arrays.width(array)


class System:
    """The library's objects for one system. Its calls are collective over `comm`."""

    def __init__(
        self,
        A: Any,
        comm: Any,
        local_rows: int | None,
        dtype: Any,
        options: dict[str, Any],
        callbacks: Callbacks,
    ) -> None:
        self._comm = comm
        self._local_rows = local_rows
        self._callbacks = callbacks
        self.matrix: Matrix | None = None
        self.precond_matrix: Matrix | None = None
        self.schur_matrix: Matrix | None = None
        self.double_maps: tuple[LinearMap, LinearMap | None] | None = None
        """The product and adjoint of a double operator, if the solver is single."""
        with together(comm):
            A = self.given = self._checked(A, "the matrix")
            own_type = np.dtype(A.dtype if dtype is None else dtype)
            if dtype is not None and is_beyond_double(own_type):
                raise TypeError(f"there is no solver of {own_type}")
            handle = options_handle(options)
            own_type = scalar_type([own_type], options.get("precision"))
            self.rows = operator.index(A.shape[0] if local_rows is None else local_rows)
        self.dtype = widest(own_type, comm)
        all_rows = self.rows if comm is None else comm.allreduce(self.rows)
        self.cols = self.rows if all_rows == A.shape[1] else self._share_of(A.shape[1])
        if arrays.is_on_gpu(A):
            options = {"gpu": arrays.module_for(A).cuda.Device().id, **options}
        self._claim: Claim | None = Claim()
        self.context = open_context(comm, options, self._claim)
        callbacks.hold(self.context.family.lock)
        if hasattr(A, "matvec"):
            self._create_matrix_free(all_rows, handle)
        else:
            self.matrix = self._copy(A, "the matrix", local_rows)
            self.solver = c.solver_create(self.matrix.handle, handle)

    def _checked(self, given: Any, name: str) -> Any:
        matrix = as_matrix(given, name)
        if self._local_rows is not None and getattr(matrix, "format", None) != "coo":
            raise ValueError(f"local_rows needs {name} in COO format")
        return matrix

    def _share_of(self, total: int) -> int:
        """Returns this rank's part of an even split, as of a rectangular A's columns."""
        comm = self._comm
        rank, ranks = (0, 1) if comm is None else (comm.rank, comm.size)
        share = -(-total // ranks)
        return min(share, max(total - rank * share, 0))

    def _copy(self, given: Any, name: str, local_rows: int | None) -> Matrix:
        return Matrix(
            given,
            name,
            context=self.context,
            comm=self._comm,
            local_rows=local_rows,
            dtype=self.dtype,
        )

    def _create_matrix_free(self, all_rows: int, options: c.Options) -> None:
        A = self.given
        with together(self._comm):
            follow_stream(self.context, A)
            if all_rows != A.shape[1]:
                raise ValueError(
                    f"the operator is {all_rows} x {A.shape[1]}, not square"
                )
        product, adjoint = product_of(A, "matvec", self._comm), self._adjoint_of(A)
        own_type = np.result_type(self.dtype, getattr(A, "dtype", self.dtype))
        is_single = self.dtype != double_of(self.dtype)
        if is_single and widest(own_type, self._comm) != self.dtype:
            self.double_maps = product, adjoint
        self.solver = c.solver_create_matrix_free(
            self.context,
            c.SCALARS[self.dtype.name],
            arrays.memory_of(A),
            self.rows,
            self._callback(product),
            None,
            options,
        )
        if adjoint is not None:
            c.solver_set_product_adjoint(self.solver, self._callback(adjoint), None)

    def _callback(self, given: Any) -> Any:
        module = arrays.module_for(self.given)
        return self._callbacks.linear_map(given, module, self.rows, self.dtype)

    def _adjoint_of(self, given: Any) -> LinearMap | None:
        module = arrays.module_for(self.given)
        return adjoint_of(
            given, self._comm, lambda: module.zeros(self.rows, self.dtype)
        )

    def set_parts(self, **parts: Any) -> None:
        """Takes the keywords of Solver that describe the system. None is left out."""
        setters: dict[str, Callable[[Any], None]] = {
            "precond_matrix": self.set_precond_matrix,
            "nullspace": partial(self.set_vectors, c.solver_set_nullspace, "nullspace"),
            "near_nullspace": partial(
                self.set_vectors, c.solver_set_near_nullspace, "near_nullspace"
            ),
            "fields": self.set_fields,
            "schur_matrix": self.set_schur_matrix,
            "gradient": self.set_gradient,
            "coordinates": self.set_coordinates,
            "preconditioner": self.set_preconditioner,
        }
        require_same_parts(parts, self._comm)
        for name, part in parts.items():
            if part is not None:
                setters[name](part)

    def set_precond_matrix(self, given: Any) -> None:
        with together(self._comm):
            matrix = self._checked(given, "precond_matrix")
            if hasattr(matrix, "matvec"):
                raise TypeError(
                    "precond_matrix must have entries; give an operator as preconditioner"
                )
            if matrix.shape != self.given.shape:
                raise ValueError(
                    f"precond_matrix has the shape {matrix.shape}, not {self.given.shape}"
                )
        self.precond_matrix = self._copy(matrix, "precond_matrix", self._local_rows)
        c.solver_set_precond_matrix(self.solver, self.precond_matrix.handle)

    def set_vectors(self, setter: Callable[..., None], name: str, given: Any) -> None:
        with together(self._comm):
            vectors = as_columns(given, self.dtype, name).astype(self.dtype, copy=False)
            follow_stream(self.context, self.given, vectors)
        place = arrays.address(vectors)
        setter(self.solver, *describe(vectors), len(vectors), place)

    def set_fields(self, given: Any) -> None:
        first_row = 0 if self._comm is None else self._comm.exscan(self.rows) or 0
        with together(self._comm):
            fields = as_fields(given, first_row)
        c.solver_set_fields(self.solver, len(fields), arrays.address(fields))

    def _copy_of_any_rows(self, given: Any, name: str) -> Matrix:
        """Copies a matrix whose rows need not be distributed as those of A are."""
        with together(self._comm):
            matrix = self._checked(given, name)
            if hasattr(matrix, "matvec"):
                raise TypeError(f"{name} must have entries, and cannot be an operator")
        if self._local_rows is None:
            return self._copy(matrix, name, None)
        shapes = [] if self._comm is None else self._comm.allgather(matrix.shape)
        with together(self._comm):
            if len(set(shapes)) > 1:
                raise ValueError(f"local_rows needs {name} in its whole shape")
        return self._copy(matrix, name, self._share_of(matrix.shape[0]))

    def set_schur_matrix(self, given: Any) -> None:
        self.schur_matrix = self._copy_of_any_rows(given, "schur_matrix")
        c.solver_set_schur_matrix(self.solver, self.schur_matrix.handle)

    def set_gradient(self, given: Any) -> None:
        gradient = self._copy_of_any_rows(given, "gradient")
        c.solver_set_gradient(self.solver, gradient.handle)
        gradient.handle.close()  # The solver keeps the matrix alive.

    def set_coordinates(self, given: Any) -> None:
        with together(self._comm):
            nodes = as_coordinates(given)
            follow_stream(self.context, self.given, nodes)
        layout = (arrays.memory_of(nodes), arrays.width(nodes), len(nodes))
        c.solver_set_coordinates(self.solver, *layout, arrays.address(nodes))

    def set_preconditioner(self, given: Any) -> None:
        with together(self._comm):
            apply = self._callback(given)
        memory = arrays.memory_of(self.given)
        c.solver_set_preconditioner(self.solver, memory, apply, None)
        if (adjoint := self._adjoint_of(given)) is not None:
            apply = self._callback(adjoint)
            c.solver_set_preconditioner_adjoint(self.solver, apply, None)

    def close(self) -> None:
        self.solver.close()
        for matrix in (self.matrix, self.precond_matrix, self.schur_matrix):
            if matrix is not None:
                matrix.handle.close()
        self._claim = None
        # A context without a communicator is kept for later solvers.
        if self._comm is not None:
            self.context.close()
