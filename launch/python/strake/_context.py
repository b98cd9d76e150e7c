"""The ranks and their device."""

import contextlib
import ctypes
import functools
import importlib
import os
import re
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _c as c
from . import _kept_set_ups
from ._arrays import is_on_gpu, module_for
from ._errors import Error, InputError, error_for
from ._library import Lock, library
from ._options import options_handle

_OWN_OPTIONS = (
    "device",
    "gpu",
    "transport",
    "mpi_buffers",
    "memory_limit",
    "peer_timeout",
)
# Each context holds communicators and streams, so further solvers share these.
_MOST_CONTEXTS = 16

# Ranks must make their collective calls in one order, so solvers with a communicator
# take turns. So do all solvers if MPI takes only one thread at a time.
_mpi_lock = Lock()
_list_lock = Lock()


class Claim:
    """Marks a context as in use, for as long as it is referred to."""


@dataclass
class _Kept:
    """A context of one process, which later solvers may have too."""

    settings: tuple[Any, ...]
    context: c.Context
    claims: "weakref.WeakSet[Claim]" = field(default_factory=weakref.WeakSet)

    def users(self) -> int:
        return len(self.claims) + len(self.context.family.members) - 1


_kept: list[_Kept] = []


@functools.cache
def _allows_threads() -> bool:
    allows = ctypes.c_int()
    c.allows_threads(ctypes.byref(allows))
    return bool(allows.value)


def _require_same_mpi() -> None:
    """A communicator of Open MPI crashes MPICH or its derivatives, and vice versa."""
    text = ctypes.create_string_buffer(8192)  # MPICH's limit, which is the larger.
    library().MPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
    versions = (
        text.value.decode(errors="replace"),
        importlib.import_module("mpi4py.MPI").Get_library_version(),
    )
    ours, theirs = (" ".join(re.split("[,\n]", v)[0].split()) for v in versions)
    if ("Open MPI" in ours) != ("Open MPI" in theirs):
        raise error_for(
            "unavailable",
            f"mpi4py uses {theirs}, but Strake was built with {ours}; "
            "install the two with the same MPI",
        )


def _create(comm: Any, options: dict[str, Any], takes_turns: bool) -> c.Context:
    number = None if comm is None else ctypes.byref(ctypes.c_int(comm.py2f()))
    with _mpi_lock if takes_turns else contextlib.nullcontext():
        context = c.context_create_fortran(number, options_handle(options))
    if takes_turns:
        context.family.lock = _mpi_lock
    return context


def _context_alone(options: dict[str, Any], claim: Claim) -> c.Context:
    """Prefers a context that no other solver has, so that the two can run at once."""
    own = {name: options.get(name) for name in _OWN_OPTIONS}
    settings = tuple(own.values())
    with _list_lock:
        alike = [kept for kept in _kept if kept.settings == settings]
        chosen = min(alike, key=_Kept.users, default=None)
        is_busy = chosen is not None and chosen.users() > 0
        if chosen is None or (is_busy and len(alike) < _MOST_CONTEXTS):
            chosen = _Kept(settings, _create(None, own, not _allows_threads()))
            _kept.append(chosen)
        chosen.claims.add(claim)
        # The other idle ones would hold memory that this solver may need.
        _kept[:] = [kept for kept in _kept if kept.users() > 0]
        return chosen.context


def open_context(comm: Any, options: dict[str, Any], claim: Claim) -> c.Context:
    if comm is None:
        return _context_alone(options, claim)
    _require_same_mpi()
    return _create(comm, options, takes_turns=True)


def free_memory() -> None:
    """Gives back the memory that is kept for later solves without a `comm`."""
    _kept_set_ups.clear()
    with _list_lock:
        _kept.clear()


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


def follow_stream(context: c.Context, *things: Any) -> None:
    """If any of them is on the GPU, the library's work comes after CuPy's."""
    for thing in filter(is_on_gpu, things):
        if library().strake_context_device(context) != b"cuda":
            raise InputError("GPU arrays need the device cuda", "invalid_argument")
        stream = module_for(thing).cuda.get_current_stream()
        c.context_set_stream(context, stream.ptr)
        return
    c.context_set_stream(context, None)
