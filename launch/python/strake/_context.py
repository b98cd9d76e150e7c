"""The ranks and their device."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._arrays import is_on_gpu, module_for
from ._errors import Error, InputError, error_for
from ._library import Handle, call, library, options_handle

_OWN_OPTIONS = ("device", "gpu", "transport", "memory_limit", "peer_timeout")


@functools.lru_cache(maxsize=4)
def _context_alone(*values: Any) -> Handle:
    options = options_handle(dict(zip(_OWN_OPTIONS, values, strict=True)))
    return Handle("context", "create_fortran", None, options)


def free_memory() -> None:
    """Gives back the GPU memory that is kept for later solves without a `comm`."""
    _context_alone.cache_clear()


# A forked child makes its own contexts, as another thread may have been using these.
os.register_at_fork(after_in_child=free_memory)


@contextlib.contextmanager
def together(comm: Any) -> Iterator[None]:
    """Makes a failure on one rank the same failure on all."""
    failure: Exception | None = None
    try:
        yield
    except Exception as error:  # noqa: BLE001 - the other ranks must hear of any
        failure = error
    found = None
    if failure is not None:
        code = (
            "out_of_memory" if isinstance(failure, MemoryError) else "invalid_argument"
        )
        found = (failure.code if isinstance(failure, Error) else code, str(failure))
    findings = [found] if comm is None else comm.allgather(found)
    for rank, finding in enumerate(findings):
        if finding is not None:
            origin = "" if all(findings) else f" (on rank {rank})"
            raise error_for(finding[0], finding[1] + origin) from failure


def widest(dtype: np.dtype[Any], comm: Any) -> np.dtype[Any]:
    """Returns the type that holds the types of all ranks."""
    return dtype if comm is None else np.result_type(*comm.allgather(dtype))


def in_widest(array: Any, comm: Any) -> Any:
    return array.astype(widest(array.dtype, comm), copy=False)


def open_context(comm: Any, options: dict[str, Any]) -> Handle:
    if comm is None:
        return _context_alone(*(options.get(name) for name in _OWN_OPTIONS))
    number = ctypes.c_int(comm.py2f())
    return Handle(
        "context", "create_fortran", ctypes.byref(number), options_handle(options)
    )


def follow_stream(context: Handle, *things: Any) -> None:
    """If any of them is on the GPU, the library's work comes after CuPy's."""
    for thing in filter(is_on_gpu, things):
        if library().strake_context_device(context) != b"cuda":
            raise InputError("GPU arrays need the device cuda", "invalid_argument")
        stream = module_for(thing).cuda.get_current_stream()
        call("context_set_stream", context, stream.ptr)
        return
    call("context_set_stream", context, None)
