"""The latest set-ups of strake.jax, each under a ticket.

A compiled function can pass only arrays from its forward solve to its backward one. So
a ticket is a number in an array, and a solve whose set-up has been dropped makes it anew.
"""

import ctypes
import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._dlpack import Borrowed
from ._errors import Error
from ._library import Lock, library

if TYPE_CHECKING:
    from ._borrowed_solver import BorrowedSolver

_MOST_KEPT = 4

_numbers = itertools.count(1)
_solvers: dict[int, "BorrowedSolver"] = {}
_lock = Lock()


def _copy(to: Any, source: Any, is_on_gpu: bool, stream: int | None) -> None:
    """Copies a ticket. The library has loaded the CUDA runtime if it can use a GPU."""
    size = ctypes.sizeof(ctypes.c_uint64)
    if not is_on_gpu:
        ctypes.memmove(to, source, size)
        return
    if not hasattr(library(), "cudaMemcpyAsync"):
        raise Error(
            "the arrays are on a GPU, but this build has no CUDA", "unavailable"
        )
    any_direction = 4
    on = ctypes.c_void_p(stream)
    copy, wait = library().cudaMemcpyAsync, library().cudaStreamSynchronize
    if code := copy(to, source, ctypes.c_size_t(size), any_direction, on) or wait(on):
        raise Error(f"CUDA failed with the code {code} while copying", "device")


def write_new_ticket(ticket: Borrowed, stream: int | None) -> None:
    number = ctypes.c_uint64(next(_numbers))
    place = ctypes.c_void_p(ticket.address)
    _copy(place, ctypes.byref(number), ticket.gpu is not None, stream)


def solver_for(
    ticket: Borrowed, stream: int | None, make: Callable[[], "BorrowedSolver"]
) -> "BorrowedSolver":
    number = ctypes.c_uint64()
    place = ctypes.c_void_p(ticket.address)
    _copy(ctypes.byref(number), place, ticket.gpu is not None, stream)
    with _lock:
        solver = _solvers.pop(number.value, None)
        while len(_solvers) >= _MOST_KEPT:
            del _solvers[next(iter(_solvers))]
    solver = solver or make()
    with _lock:
        _solvers[number.value] = solver
    return solver


def clear() -> None:
    with _lock:
        _solvers.clear()
