"""The C interface, as strake.h declares it."""

import contextlib
import ctypes
import functools
import os
import threading
import weakref
from collections.abc import Iterator
from ctypes import c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

from ._errors import error_for
from ._options import flattened

Apply = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)
Monitor = ctypes.CFUNCTYPE(c_int, c_void_p, c_int64, c_double)
StopCheck = ctypes.CFUNCTYPE(c_int, c_void_p)

SCALARS = {"float32": 101, "float64": 102, "complex64": 103, "complex128": 104}
HOST, DEVICE = 201, 202
INDICES = {"int32": 301, "int64": 302}

_CODES = (
    "ok",
    "not_converged",
    "invalid_argument",
    "invalid_input",
    "unavailable",
    "out_of_memory",
    "io",
    "device",
    "communication",
    "internal",
    "callback",
)
_TYPES = {"p": c_void_p, "s": c_char_p, "i": c_int, "l": c_int64}
_ARGUMENTS = {
    "options_create": "p",
    "options_set": "pss",
    "options_destroy": "p",
    "context_create_fortran": "ppp",
    "context_set_stream": "pp",
    "context_device": "p",
    "context_destroy": "p",
    "matrix_from_csr": "piiiilllpppp",
    "matrix_from_coo": "piiiilllpppp",
    "matrix_to_single": "pp",
    "matrix_set_values": "piilp",
    "matrix_destroy": "p",
    "find_structure": "pp",
    "solver_create": "ppp",
    "solver_create_matrix_free": "piilpppp",
    "solver_set_precond_matrix": "pp",
    "solver_set_nullspace": "piillp",
    "solver_set_near_nullspace": "piillp",
    "solver_set_fields": "plp",
    "solver_set_schur_matrix": "pp",
    "solver_set_gradient": "pp",
    "solver_set_coordinates": "pillp",
    "solver_set_preconditioner": "pipp",
    "solver_set_product_adjoint": "ppp",
    "solver_set_preconditioner_adjoint": "ppp",
    "solver_set_up": "p",
    "solver_set_monitor": "ppp",
    "solver_set_stop_check": "ppp",
    "solver_keep_preconditioner": "pi",
    "solve_with": "ppiillplp",
    "precondition": "piillpp",
    "precondition_async": "pillpp",
    "solver_report": "pppp",
    "solver_destroy": "p",
}

_lock = threading.RLock()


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


@contextlib.contextmanager
def locked() -> Iterator[None]:
    """Solvers share contexts, which take one thread at a time."""
    with _lock:
        yield


def _renew_lock() -> None:
    """A forked child lacks the thread that may hold the lock."""
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


@functools.cache
def library() -> ctypes.CDLL:
    bundled = Path(__file__).with_name("libstrake.so")
    loaded = ctypes.CDLL(os.environ.get("STRAKE_LIBRARY", str(bundled)))
    for name, letters in _ARGUMENTS.items():
        loaded_function = getattr(loaded, f"strake_{name}")
        loaded_function.argtypes = [_TYPES[letter] for letter in letters]
    loaded.strake_version.restype = c_char_p
    loaded.strake_message.restype = c_char_p
    loaded.strake_context_device.restype = c_char_p
    return loaded


def version() -> str:
    return str(library().strake_version().decode())


def call(name: str, *arguments: Any) -> None:
    with locked():
        status = getattr(library(), f"strake_{name}")(*arguments)
        if status != 0:
            message = library().strake_message().decode(errors="replace")
            raise error_for(_CODES[status], message)


def _destroy(kind: str, pointer: c_void_p, owner: int) -> None:
    if os.getpid() != owner:  # A forked child leaves its parent's objects alone.
        return
    with locked():
        getattr(library(), f"strake_{kind}_destroy")(pointer)


class Handle:
    """Owns what strake_KIND_MAKER(arguments..., &handle) makes."""

    def __init__(self, kind: str, maker: str, *arguments: Any) -> None:
        self._as_parameter_ = c_void_p()
        call(f"{kind}_{maker}", *arguments, ctypes.byref(self._as_parameter_))
        self.close = weakref.finalize(
            self, _destroy, kind, self._as_parameter_, os.getpid()
        )


def options_handle(options: dict[str, Any]) -> Handle:
    handle = Handle("options", "create")
    for name, value in flattened(options).items():
        text = str(value).lower() if isinstance(value, bool) else str(value)
        call("options_set", handle, name.encode(), text.encode())
    return handle
