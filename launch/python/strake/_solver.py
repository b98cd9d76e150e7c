"""Solves, and the set-up that they share."""

import contextlib
import ctypes
import json
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import _arrays as arrays
from . import _c as c
from . import _complex, _progress
from ._callbacks import Callbacks
from ._context import follow_stream, in_widest, together
from ._dlpack import adopted, in_kind_of, is_foreign
from ._errors import Error, InputError
from ._inverse import Inverse
from ._matrix import Matrix
from ._norms import column_norms
from ._operators import oriented
from ._options import operation_of, options_handle, overrides_for
from ._report import Report, require_converged
from ._scalars import as_array, as_columns, double_of, scalar_type
from ._single import column_scales, judge_in_double
from ._system import System, describe

Monitor = Callable[[int, float], object]
Callback = Callable[[Any], object]


def _dtype_of(given: Any) -> Any:
    if is_foreign(given):
        return adopted(given).dtype
    return given.dtype if hasattr(given, "dtype") else np.asarray(given).dtype


class Solver(Inverse):
    """One set-up for any number of solves. As a LinearOperator, it is the inverse of A.

    `A` is a sparse matrix, a dense one or a LinearOperator, of SciPy's or CuPy's. With
    `comm`, an mpi4py communicator, it has this rank's rows and all columns, and every
    call is collective. With `local_rows` too, it is a COO matrix of the whole shape
    whose entries are summed over the ranks.

    The preconditioner is built from `precond_matrix`, if that is given. `nullspace` is
    "constant", or an array whose columns are null vectors of A. `options` are those of
    the command line. An inner solver's are a dict, as in `coarse={"precond": "direct"}`.

    For coupled systems, `fields` has a whole number from 0 for each row, and
    `schur_matrix` stands for the last field's Schur complement. `gradient` is the
    discrete gradient of edge elements. `coordinates` has a row for each node or vertex,
    and 2 or 3 columns. The ranks may split the rows of the last three in any way.

    With `verbose`, the first rank prints the progress of each solve.
    """

    def __init__(
        self,
        A: Any,
        *,
        comm: Any = None,
        local_rows: int | None = None,
        dtype: Any = None,
        precond_matrix: Any = None,
        nullspace: Any = None,
        near_nullspace: Any = None,
        fields: Any = None,
        schur_matrix: Any = None,
        gradient: Any = None,
        coordinates: Any = None,
        preconditioner: Any = None,
        verbose: bool = False,
        **options: Any,
    ) -> None:
        self.report = Report()
        """The report of the last solve, with the command line's keys."""
        self.history: list[tuple[int, float]] = []
        """The iteration and the relative residual at each check of the last solve."""
        self._is_verbose = verbose and (comm is None or comm.rank == 0)
        if isinstance(nullspace, str):
            options["nullspace"], nullspace = nullspace, None
        self._comm = comm
        self._options = {
            key: value for key, value in options.items() if value is not None
        }
        self._callbacks = Callbacks()
        with self._callbacks.running():
            system = System(A, comm, local_rows, dtype, options, self._callbacks)
            system.set_parts(
                precond_matrix=precond_matrix,
                nullspace=nullspace,
                near_nullspace=near_nullspace,
                fields=fields,
                schur_matrix=schur_matrix,
                gradient=gradient,
                coordinates=coordinates,
                preconditioner=preconditioner,
            )
            # On one rank the monitor does this job, and a caller's may stop a set-up.
            if comm is not None and comm.size > 1:
                stops = self._callbacks.stop_check()
                c.solver_set_stop_check(system.solver, stops, None)
            self._set_up(system)
        self._system = system
        self._describe(system.dtype, (system.cols, system.rows))

    def _set_up(self, system: System) -> None:
        """Ctrl-C or the time limit may stop it, which leaves it to the next solve."""
        watch = self._callbacks.monitor(None)
        c.solver_set_monitor(system.solver, watch, None)
        try:
            c.solver_set_up(system.solver)
        except Error as error:
            if error.code != "not_converged":
                raise
            # Ranks that got no signal would go on, and wait for those that have left.
            if str(error).startswith("interrupted"):
                self._callbacks.note_interruption()

    def _require_open(self) -> None:
        if not self._system.solver.close.alive:
            raise InputError("the solver has been closed", "invalid_argument")

    def _take(self, given: Any, name: str, dtype: np.dtype[Any]) -> Any:
        self._require_open()
        array = as_columns(given, dtype, name)
        follow_stream(self._system.context, self._system.given, array)
        return array

    def solve(
        self,
        b: Any,
        x0: Any = None,
        *,
        rtol: float | None = None,
        atol: float | None = None,
        max_iterations: int | None = None,
        time_limit: float | None = None,
        trans: str | None = None,
        monitor: Monitor | None = None,
        callback: Callback | None = None,
    ) -> Any:
        """Returns x, in the memory where b lies, or raises NotConverged.

        The tolerances and limits replace the solver's for this solve. `trans` is "N",
        "T" or "H", to solve with A, its transpose or its conjugate transpose. The
        default is "N", unless the solver has the option op. None of these needs a new
        set-up. `monitor(iteration, residual)` is called every few iterations, and stops
        the solve by returning True. `callback(x)` gets the best iterate as often.
        """
        given = b
        with self._callbacks.running():
            self.report, self.history = Report(), []
            with together(self._comm):
                overrides = overrides_for(
                    trans,
                    rtol=rtol,
                    atol=atol,
                    max_iterations=max_iterations,
                    time_limit=time_limit,
                )
                handle = options_handle(overrides)
                b = as_array(b.toarray() if hasattr(b, "toarray") else b, "b")
            dtype = self._type_for(b)
            with together(self._comm):
                op = operation_of({**self._options, **overrides})
                b, x = self._operands(b, x0, dtype, op)
            if dtype == self.dtype:
                x, self.report = self._run(b, x, handle, op, monitor, callback)
            else:
                x, self.report = self._run_in_parts(
                    b, x, overrides, op, monitor, callback
                )
            require_converged(self.report, x)
            return in_kind_of(given, x)

    def _type_for(self, b: Any) -> np.dtype[Any]:
        """Returns the solver's type, made complex if b is complex on any rank."""
        is_complex = b.dtype.kind == "c"
        if self._comm is not None:
            is_complex = any(self._comm.allgather(is_complex))
        return np.result_type(self.dtype, np.complex64) if is_complex else self.dtype

    def _operands(
        self, b: Any, x0: Any, dtype: np.dtype[Any], op: str
    ) -> tuple[Any, Any]:
        """Returns b and a copy of the initial guess, in one memory and of one type."""
        b = self._take(b, "b", dtype)
        module = arrays.module_for(b)
        shape = (self._system.cols if op == "n" else self._system.rows, *b.shape[1:])
        if x0 is None:
            return b, module.zeros(shape, b.dtype, order="F")
        guess = module.asarray(self._take(x0, "x0", dtype))
        if (len(guess), guess.size) != (shape[0], math.prod(shape)):
            raise ValueError(f"x0 has the shape {guess.shape}, not {shape}")
        common = np.result_type(b.dtype, guess.dtype)
        x = self._take(guess.reshape(shape).astype(common, order="F"), "x", dtype)
        return b.astype(common, copy=False), x

    @contextlib.contextmanager
    def _watched(
        self, monitor: Monitor | None, on_iterate: Callable[[], object] | None
    ) -> Iterator[None]:
        """Surrounds a solve, whose report tells whether it has converged."""
        shown = 0

        def follow(iteration: int, residual: float) -> object:
            nonlocal shown
            if self.history[-1:] != [(iteration, residual)]:
                self.history.append((iteration, residual))
                if self._is_verbose:
                    _progress.show_iteration(iteration, residual)
            if on_iterate is not None and iteration > shown:
                shown = iteration
                on_iterate()
            return monitor is not None and monitor(iteration, residual)

        watch = self._callbacks.monitor(follow)
        c.solver_set_monitor(self._system.solver, watch, None)
        c.solver_show_iterates(self._system.solver, on_iterate is not None)
        try:
            yield
        except Error as error:
            if error.code != "not_converged":
                raise
        if self._is_verbose:
            _progress.show_result(self._last_report())

    def _run(
        self,
        b: Any,
        x: Any,
        overrides: c.Options,
        op: str,
        monitor: Monitor | None,
        callback: Callback | None,
    ) -> tuple[Any, Report]:
        """Solves, and overwrites x. Returns x in the solver's type, and the report."""
        vectors = (len(b), arrays.address(b), len(x), arrays.address(x))
        show = None if callback is None else lambda: callback(x.astype(self.dtype))
        with self._watched(monitor, show):
            c.solve_with(self._system.solver, overrides, *describe(b), *vectors)
        x = x.astype(self.dtype, copy=False)
        return x, self._report_on(b, x, op)

    def _run_in_parts(
        self,
        b: Any,
        x: Any,
        overrides: dict[str, Any],
        op: str,
        monitor: Monitor | None,
        callback: Callback | None,
    ) -> tuple[Any, Report]:
        """Solves for a complex b with a real set-up."""
        with together(self._comm):
            asked = {**self._options, **overrides}
            tighter = _complex.tolerances_of_parts(asked, self.dtype)
            handle = options_handle({**overrides, **tighter})
            b_parts, x_parts = _complex.split(b), _complex.split(x)
        show = (
            None
            if callback is None
            else lambda parts: callback(_complex.joined(parts, x.shape))
        )
        x_parts, report = self._run(b_parts, x_parts, handle, op, monitor, show)
        sizes = column_norms(b_parts, self._comm)

        def measure(part: int) -> Report:
            # The residual meets this atol, so the solve computes it and does no more.
            atol = 2 * max(report["residual"], 1) * sizes[part]
            limits = options_handle({"op": op, "atol": atol, "max_iterations": 0})
            guess = x_parts[:, part].astype(b_parts.dtype)
            with self._unwatched():
                return self._run(b_parts[:, part], guess, limits, op, None, None)[1]

        whole = _complex.report_for_complex(report, sizes, measure)
        for name, value in tighter.items():
            whole["options"][name] = float(f"{value * math.sqrt(2):.15g}")
        return _complex.joined(x_parts, x.shape), whole

    @contextlib.contextmanager
    def _unwatched(self) -> Iterator[None]:
        """Keeps an auxiliary solve out of the history and of what is printed."""
        usual = self.history, self._is_verbose
        self.history, self._is_verbose = [], False
        try:
            yield
        finally:
            self.history, self._is_verbose = usual

    def _last_report(self) -> Report:
        text = ctypes.c_char_p()
        c.solver_report(self._system.solver, None, None, ctypes.byref(text))
        return Report(json.loads(text.value or "{}"))

    def _report_on(self, b: Any, x: Any, op: str) -> Report:
        report = self._last_report()
        maps = self._system.double_maps
        # After a projection, the residual refers to a b that only the library has.
        if maps and report["status"] == "converged" and report["projection"] == 0:
            b = arrays.moved_to(self._system.given, b).astype(double_of(self.dtype))
            x = arrays.moved_to(self._system.given, x)
            judge_in_double(report, oriented(*maps, op), b, x, self._comm)
        return report

    def set_values(self, values: Any, *, keep_preconditioner: bool = False) -> None:
        """Takes a matrix within the first pattern or, for CSR and COO, just its `data`.

        Entries that the matrix no longer stores become zero.
        """
        missing = "an operator has no values to set"
        self._update(self._system.matrix, missing, values, keep_preconditioner)

    def set_precond_values(self, values: Any) -> None:
        """Gives `precond_matrix` new values, as `set_values` gives them to A."""
        missing = "the solver was made without a precond_matrix"
        self._update(self._system.precond_matrix, missing, values, keep=False)

    def set_schur_values(self, values: Any) -> None:
        """Gives `schur_matrix` new values, as `set_values` gives them to A."""
        missing = "the solver was made without a schur_matrix"
        self._update(self._system.schur_matrix, missing, values, keep=False)

    def _update(
        self, matrix: Matrix | None, missing: str, values: Any, keep: bool
    ) -> None:
        with self._callbacks.running():
            self._require_open()
            if matrix is None:
                raise InputError(missing, "invalid_argument")
            matrix.set_values(values)
            c.solver_keep_preconditioner(self._system.solver, keep)

    def precondition(self, r: Any) -> Any:
        """Applies the preconditioner alone. The result has double precision if r has.

        For a GPU array of the solver's type, it only enqueues the work on the current
        stream. All ranks must then give such an array.
        """
        if is_foreign(r):
            return in_kind_of(r, self.precondition(adopted(r)))
        with self._callbacks.running():
            if arrays.is_on_gpu(r) and getattr(r, "dtype", None) == self.dtype:
                return self._enqueue_preconditioner(r)
            with together(self._comm):
                r = self._take(r, "r", self.dtype)
            r = in_widest(r, self._comm)
            if r.dtype == self.dtype:
                return self._preconditioned(r)
            scales = column_scales(r, self._comm)
            rounded = (r / scales).astype(self.dtype, order="F")
            return self._preconditioned(rounded) * scales

    def _enqueue_preconditioner(self, r: Any) -> Any:
        with together(None):  # The ranks must not wait for each other here.
            r = self._take(r, "r", self.dtype)
            z = arrays.module_for(r).empty_like(r)
        layout = (c.SCALARS[self.dtype.name], arrays.width(r), len(r))
        places = (arrays.address(r), arrays.address(z))
        c.precondition_async(self._system.solver, *layout, *places)
        return z

    def _preconditioned(self, r: Any) -> Any:
        with together(self._comm):
            z = arrays.module_for(r).empty_like(r)
        places = (arrays.address(r), arrays.address(z))
        c.precondition(self._system.solver, *describe(r), len(r), *places)
        return z

    def close(self) -> None:
        """Frees it now. On several ranks, do not leave that to the garbage collector."""
        with self._callbacks.running():
            self._system.close()

    def __enter__(self) -> "Solver":  # noqa: PYI034 - Self needs Python 3.11
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _DeferredSolver(Solver):
    """Leaves the set-up to its solve, so that the monitor can stop it."""

    def _set_up(self, system: System) -> None:
        pass


def solve(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    trans: str | None = None,
    monitor: Monitor | None = None,
    **keywords: Any,
) -> Any:
    """Returns an x that passed the tests of docs/accuracy.md, or raises NotConverged.

    The other keywords are those of Solver.
    """
    with together(keywords.get("comm")):
        given = [_dtype_of(part) for part in (A, b, x0) if part is not None]
        keywords.setdefault("dtype", scalar_type(given, None))
        keywords.update(overrides_for(trans))
    kind = Solver if monitor is None else _DeferredSolver
    with kind(A, **keywords) as solver:
        return solver.solve(b, x0, monitor=monitor)
