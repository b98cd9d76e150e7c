"""Loads the library, and turns annotated declarations into calls of its C functions."""

import ctypes
import functools
import inspect
import os
import threading
import typing
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, ParamSpec, TypeVar

from ._errors import error_for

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


def _library_path() -> Path:
    bundled = Path(__file__).with_name("libstrake.so.1")
    return Path(os.environ.get("STRAKE_LIBRARY", bundled))


def petsc_plugin() -> str:
    """Returns the path of the PETSc plug-in, for PETSc's option -dll_append."""
    path = _library_path().with_name("libstrake_petsc.so")
    if not path.exists():
        raise error_for(
            "unavailable",
            "Strake was built without its PETSc plug-in; install PETSc's development "
            "files, or set PETSC_DIR, and install Strake again",
        )
    return str(path)


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(_library_path()))
    loaded.strake_version.restype = ctypes.c_char_p
    loaded.strake_message.restype = ctypes.c_char_p
    loaded.strake_context_device.restype = ctypes.c_char_p
    return loaded


def version() -> str:
    return str(library().strake_version().decode())


class Lock:
    """A reentrant lock that is free in a forked child, which lacks its holder."""

    _all: ClassVar["weakref.WeakSet[Lock]"] = weakref.WeakSet()

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._all.add(self)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        # A callback may have forked, and the child's new lock is not held.
        try:
            self._lock.release()
        except RuntimeError:
            pass

    @classmethod
    def renew_all(cls) -> None:
        for lock in cls._all:
            lock._lock = threading.RLock()


os.register_at_fork(after_in_child=Lock.renew_all)


class Family:
    """A context and the objects made from it, which take one thread at a time."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.members: set[int] = set()
        """The addresses of the live objects."""


def _destroy(kind: str, pointer: ctypes.c_void_p, family: Family, owner: int) -> None:
    if os.getpid() != owner:  # A forked child leaves its parent's objects alone.
        return
    with family.lock:
        getattr(library(), f"strake_{kind}_destroy")(pointer)
        family.members.discard(pointer.value)


class Handle:
    """Owns an object of the library, until close() or the garbage collector."""

    kind: ClassVar[str]

    def __init__(self, pointer: ctypes.c_void_p, family: Family) -> None:
        self._as_parameter_ = pointer
        self.family = family
        family.members.add(pointer.value or 0)
        self.close = weakref.finalize(
            self, _destroy, self.kind, pointer, family, os.getpid()
        )


def _is_handle(annotation: Any) -> bool:
    return inspect.isclass(annotation) and issubclass(annotation, Handle)


def c_types_of(declaration: Callable[..., Any]) -> dict[str, Any]:
    """Returns the ctypes type of each parameter, with a new handle's place last."""
    hints = typing.get_type_hints(declaration, include_extras=True)
    made = hints.pop("return")
    types = {
        name: ctypes.c_void_p if _is_handle(hint) else hint.__metadata__[0]
        for name, hint in hints.items()
    }
    return {**types, "return": ctypes.c_void_p} if _is_handle(made) else types


Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def declared(declaration: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Makes `NAME` call `strake_NAME`, and raise an Error if that fails.

    A function that returns a Handle passes the place for it as its last argument.
    """
    made = typing.get_type_hints(declaration)["return"]

    @functools.cache
    def c_function() -> Any:
        found = library()[f"strake_{declaration.__name__}"]
        found.argtypes = list(c_types_of(declaration).values())
        return found

    @functools.wraps(declaration)
    def call(*arguments: Any) -> Any:
        first = arguments[0] if arguments else None
        family = first.family if isinstance(first, Handle) else Family()
        pointer = ctypes.c_void_p()
        place = [ctypes.byref(pointer)] if _is_handle(made) else []
        with family.lock:
            status = c_function()(*arguments, *place)
            if status != 0:
                message = library().strake_message().decode(errors="replace")
                raise error_for(_CODES[status], message)
            return made(pointer, family) if place else None

    return typing.cast(Callable[Parameters, Result], call)
