"""Solves, and the set-up that they share."""

import ctypes
import json
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _arrays as arrays
from ._callbacks import Callbacks
from ._context import follow_stream, open_context, together
from ._entries import Pattern, entries_of
from ._errors import Error, InputError, NotConverged
from ._library import SCALARS, Handle, call, options_handle
from ._scalars import as_array, as_columns, double_of, is_beyond_double, scalar_type
from ._single import column_scales, judge_in_double


def _as_matrix(given: Any) -> Any:
    if hasattr(given, "tocsr") or hasattr(given, "matvec"):
        return given
    return as_array(given, "the matrix")


def _dtype_of(given: Any) -> Any:
    return given.dtype if hasattr(given, "dtype") else np.asarray(given).dtype


class Solver:
    """One set-up for any number of solves.

    `A` is a sparse matrix, a dense one or a LinearOperator, of SciPy's or CuPy's. With
    `comm`, an mpi4py communicator, it has this rank's rows and all columns, and every
    call is collective. With `local_rows` too, it is a COO matrix of the whole shape
    whose entries are summed over the ranks. `options` are those of the command line.
    """

    def __init__(
        self,
        A: Any,
        *,
        comm: Any = None,
        local_rows: int | None = None,
        dtype: Any = None,
        near_nullspace: Any = None,
        preconditioner: Any = None,
        **options: Any,
    ) -> None:
        self.report: dict[str, Any] = {}
        """That of the last solve, with the command line's keys."""
        self._comm = comm
        self._callbacks = Callbacks()
        self._double_product: Callable[[Any], Any] | None = None
        """That of an operator in double precision, if the solver has single."""
        self._takes_coo = comm is None or local_rows is not None
        with together(comm):
            A = self._given = _as_matrix(A)
            if len(A.shape) != 2:
                raise ValueError(f"the matrix has the shape {A.shape}")
            own_type = np.dtype(A.dtype if dtype is None else dtype)
            if dtype is not None and is_beyond_double(own_type):
                raise TypeError(f"there is no solver of {own_type}")
            handle = options_handle(options)
            self.dtype = scalar_type([own_type], options.get("precision"))
            if local_rows is not None and getattr(A, "format", None) != "coo":
                raise ValueError("local_rows needs a matrix in COO format")
            self._rows = operator.index(
                A.shape[0] if local_rows is None else local_rows
            )
            self._is_in_order = getattr(A, "format", None) == "csr"
        self.dtype = self._widest(self.dtype)
        rows = self._rows if comm is None else comm.allreduce(self._rows)
        self._unknowns = self._rows
        if rows != A.shape[1]:
            rank, ranks = (0, 1) if comm is None else (comm.rank, comm.size)
            share = -(-A.shape[1] // ranks)
            self._unknowns = min(share, max(A.shape[1] - rank * share, 0))
        if arrays.is_on_gpu(A):
            options = {"gpu": arrays.module_for(A).cuda.Device().id, **options}
        with self._callbacks.running():
            self._context = open_context(comm, options)
            self._create(A, rows, handle)
            self._set_up(A, near_nullspace, preconditioner)

    def _widest(self, dtype: np.dtype[Any]) -> np.dtype[Any]:
        """Of all ranks' types."""
        if self._comm is None:
            return dtype
        return np.result_type(*self._comm.allgather(dtype))

    def _in_widest(self, array: Any) -> Any:
        return array.astype(self._widest(array.dtype), copy=False)

    def _create(self, A: Any, rows: int, options: Handle) -> None:
        self._pattern: Pattern | None = None
        with together(self._comm):
            follow_stream(self._context, A)
            if not hasattr(A, "matvec"):
                pattern, values = entries_of(A, self._takes_coo)
                values = as_columns(values, self.dtype, "the matrix")
                self._pattern = pattern.copy()
            elif rows != A.shape[1]:
                raise ValueError(f"the operator is {rows} x {A.shape[1]}, not square")
        if self._pattern is None:
            self._create_matrix_free(A, options)
            return
        self._is_in_order = self._is_in_order or self._pattern.layout == "coo"
        values = self._in_widest(values)
        self._matrix = self._pattern.to_matrix(self._context, self._rows, values)
        if values.dtype != self.dtype:
            self._matrix = Handle("matrix", "to_single", self._matrix)
        self._solver = Handle("solver", "create", self._matrix, options)

    def _create_matrix_free(self, A: Any, options: Handle) -> None:
        # Its own matvec would refuse a rank's part of x.
        product = A.matvec if self._comm is None else getattr(A, "_matvec", A.matvec)
        own_type = np.result_type(self.dtype, getattr(A, "dtype", self.dtype))
        if self.dtype != double_of(self.dtype) and self._widest(own_type) != self.dtype:
            self._double_product = product
        self._solver = Handle(
            "solver",
            "create_matrix_free",
            self._context,
            SCALARS[self.dtype.name],
            arrays.memory_of(A),
            self._rows,
            self._linear_map(product, A),
            None,
            options,
        )

    def _linear_map(self, given: Any, A: Any) -> Any:
        module = arrays.module_for(A)
        return self._callbacks.linear_map(given, module, self._rows, self.dtype)

    def _set_up(self, A: Any, near_nullspace: Any, preconditioner: Any) -> None:
        with together(self._comm):
            if near_nullspace is not None:
                modes = as_columns(near_nullspace, self.dtype, "near_nullspace")
                modes = modes.astype(self.dtype, copy=False)
                follow_stream(self._context, A, modes)
            if preconditioner is not None:
                apply = self._linear_map(preconditioner, A)
        if near_nullspace is not None:
            call(
                "solver_set_near_nullspace",
                self._solver,
                *self._describe(modes),
                len(modes),
                arrays.address(modes),
            )
        if preconditioner is not None:
            memory = arrays.memory_of(A)
            call("solver_set_preconditioner", self._solver, memory, apply, None)
        call("solver_set_up", self._solver)

    def _describe(self, array: Any) -> tuple[int, int, int]:
        return SCALARS[array.dtype.name], arrays.memory_of(array), arrays.width(array)

    def _take(self, given: Any, name: str) -> Any:
        if not self._solver.close.alive:
            raise InputError("the solver has been closed", "invalid_argument")
        array = as_columns(given, self.dtype, name)
        follow_stream(self._context, self._given, array)
        return array

    def solve(
        self,
        b: Any,
        x0: Any = None,
        *,
        monitor: Callable[[int, float], object] | None = None,
    ) -> Any:
        """Returns x, where b lies, or raises NotConverged.

        `monitor(iteration, residual)` is called every few iterations, and stops the
        solve by returning True.
        """
        with self._callbacks.running():
            self.report = {}
            with together(self._comm):
                b, x = self._operands(b, x0)
            watch = self._callbacks.monitor(monitor)
            call("solver_set_monitor", self._solver, watch, None)
            vectors = (len(b), arrays.address(b), len(x), arrays.address(x))
            try:
                call("solve", self._solver, *self._describe(b), *vectors)
            except Error as error:
                if error.code != "not_converged":
                    raise
            x = x.astype(self.dtype, copy=False)
            self.report = self._report_on(b, x)
            if self.report["status"] != "converged":
                message = f"{self.report['status']}: {self.report['message']}"
                raise NotConverged(message, x, self.report)
            return x

    def _operands(self, b: Any, x0: Any) -> tuple[Any, Any]:
        """b and a copy of the initial guess, in one memory and of one type."""
        b = self._take(b, "b")
        module = arrays.module_for(b)
        shape = (self._unknowns, *b.shape[1:])
        if x0 is None:
            return b, module.zeros(shape, b.dtype, order="F")
        guess = module.asarray(self._take(x0, "x0"))
        if (len(guess), guess.size) != (shape[0], math.prod(shape)):
            raise ValueError(f"x0 has the shape {guess.shape}, not {shape}")
        dtype = np.result_type(b.dtype, guess.dtype)
        x = self._take(guess.reshape(shape).astype(dtype, order="F"), "x")
        return b.astype(dtype, copy=False), x

    def _report_on(self, b: Any, x: Any) -> dict[str, Any]:
        text = ctypes.c_char_p()
        call("solver_report", self._solver, None, None, ctypes.byref(text))
        report = dict(json.loads(text.value or "{}"))
        if self._double_product is not None and report["status"] == "converged":
            b = arrays.moved_to(self._given, b).astype(double_of(self.dtype))
            x = arrays.moved_to(self._given, x)
            judge_in_double(report, self._double_product, b, x, self._comm)
        return report

    def set_values(self, values: Any, *, keep_preconditioner: bool = False) -> None:
        """Takes a matrix with the same pattern or, for CSR and COO, just its `data`."""
        with self._callbacks.running():
            with together(self._comm):
                if self._pattern is None:
                    raise ValueError("an operator has no values to set")
                is_whole = hasattr(values, "tocsr") or np.ndim(values) == 2
                if not is_whole and not self._is_in_order:
                    raise ValueError("give a whole matrix: the first one was converted")
                whole = _as_matrix(values) if is_whole else self._given
                pattern, its_values = entries_of(whole, self._takes_coo)
                if not pattern.equals(self._pattern):
                    raise ValueError(
                        "the pattern or its order has changed; make a new solver"
                    )
                values = self._take(its_values if is_whole else values, "values")
            values = self._in_widest(values)
            scalar, memory, _ = self._describe(values)
            place = arrays.address(values)
            call("matrix_set_values", self._matrix, scalar, memory, len(values), place)
            call("solver_keep_preconditioner", self._solver, keep_preconditioner)

    def precondition(self, r: Any) -> Any:
        """Applies the preconditioner alone. The result has double precision if r has."""
        with self._callbacks.running():
            with together(self._comm):
                r = self._take(r, "r")
            r = self._in_widest(r)
            if r.dtype == self.dtype:
                return self._preconditioned(r)
            scales = column_scales(r, self._comm)
            rounded = (r / scales).astype(self.dtype, order="F")
            return self._preconditioned(rounded) * scales

    def _preconditioned(self, r: Any) -> Any:
        with together(self._comm):
            z = arrays.module_for(r).empty_like(r)
        places = (arrays.address(r), arrays.address(z))
        call("precondition", self._solver, *self._describe(r), len(r), *places)
        return z

    def close(self) -> None:
        """Frees it now. On several ranks, do not leave that to the garbage collector."""
        with self._callbacks.running():
            self._solver.close()
            if self._pattern is not None:
                self._matrix.close()
            if self._comm is not None:
                self._context.close()

    def __enter__(self) -> "Solver":  # noqa: PYI034 - Self needs Python 3.11
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def solve(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    monitor: Callable[[int, float], object] | None = None,
    **keywords: Any,
) -> Any:
    """Returns an x that passed the tests of docs/accuracy.md, or raises NotConverged.

    The keywords are those of Solver.
    """
    with together(keywords.get("comm")):
        given = [_dtype_of(part) for part in (A, b, x0) if part is not None]
        keywords.setdefault("dtype", scalar_type(given, None))
    with Solver(A, **keywords) as solver:
        return solver.solve(b, x0, monitor=monitor)
