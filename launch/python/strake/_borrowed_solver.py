"""The set-up that the forward and backward solves of PyTorch and JAX share."""

from typing import Any

from . import _c as c
from ._borrowed import BorrowedMatrix, memory_of
from ._dlpack import Borrowed
from ._errors import InputError
from ._options import options_handle
from ._report import require_converged
from ._solver import Solver

_NOT_TAKEN = ("comm", "local_rows", "dtype", "op", "preconditioner")


def check_system(shape: tuple[int, ...], b_shape: tuple[int, ...], given: Any) -> None:
    """Refuses what the derivatives do not cover. `given` has the keywords."""
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(f"the matrix has the shape {shape}, and must be square")
    if len(b_shape) not in (1, 2) or b_shape[0] != shape[0]:
        raise ValueError(f"b has the shape {b_shape}, but the matrix {shape}")
    for name in _NOT_TAKEN:
        if name in given:
            message = f"a differentiable solve does not take {name}"
            raise InputError(message, "invalid_argument")


class BorrowedSolver(Solver):
    def __init__(self, matrix: BorrowedMatrix, keywords: dict[str, Any]) -> None:
        gpu = matrix.values.gpu
        place = {} if gpu is None else {"device": "cuda", "gpu": gpu}
        super().__init__(matrix, **{**keywords, **place})

    def solve_into(self, b: Borrowed, x: Borrowed, op: str, stream: int | None) -> None:
        """Each row of b is a right-hand side. x holds the guesses, and is overwritten."""
        columns, rows = b.shape
        solver = self._system.solver
        with self._callbacks.running():
            self.history = []
            c.context_set_stream(self._system.context, stream)
            with self._watched(None, None):
                c.solve_with(
                    solver,
                    options_handle({"op": op}),
                    c.SCALARS[b.dtype.name],
                    memory_of(b),
                    columns,
                    rows,
                    b.address,
                    rows,
                    x.address,
                )
            self.report = self._last_report()
            require_converged(self.report, None)
