"""What the library finds in a matrix by itself."""

import contextlib
import ctypes
from typing import Any

from . import _c as c
from ._callbacks import Callbacks
from ._context import together
from ._system import System


def find_structure(
    A: Any, *, comm: Any = None, local_rows: int | None = None, **options: Any
) -> dict[str, Any]:
    """Returns what `strake info --json` shows as the `structure` of a matrix.

    A and the keywords are as for Solver, but A must have entries.
    """
    with together(comm):
        if hasattr(A, "matvec"):
            raise TypeError("an operator has no entries to find a structure in")
    found = c.Structure()
    callbacks = Callbacks()
    with (
        callbacks.running(),
        contextlib.closing(
            System(A, comm, local_rows, None, options, callbacks)
        ) as system,
    ):
        assert system.matrix is not None
        c.find_structure(system.matrix.handle, ctypes.byref(found))
    structure = {name: getattr(found, name) for name, *_ in found._fields_}
    structure["is_by_component"] = bool(found.is_by_component)
    structure["is_scattered"] = bool(found.is_scattered)
    for name in ("pressure", "constant_null_field"):
        if structure[name] < 0:
            structure[name] = None
    return structure
