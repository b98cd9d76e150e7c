"""Solves large sparse systems Ax = b on GPUs and CPUs. docs/python.md is the guide."""

import importlib
from typing import TYPE_CHECKING, Any

from ._client import Client, RemoteSystem
from ._context import free_memory
from ._errors import Error, InputError, NotConverged
from ._library import petsc_plugin
from ._library import version as _version
from ._report import Report
from ._structure import find_structure

__all__ = [
    "Client",
    "Error",
    "InputError",
    "NotConverged",
    "RemoteSystem",
    "Report",
    "Solver",
    "find_structure",
    "free_memory",
    "petsc_plugin",
    "solve",
]

if TYPE_CHECKING:
    from ._solver import Solver, solve

    __version__: str
else:

    def __getattr__(name: str) -> Any:
        """Loads the library, SciPy, PyTorch and JAX on demand, as a Client needs none."""
        if name == "__version__":
            return _version()
        if name in ("Solver", "solve"):
            return getattr(importlib.import_module("._solver", __name__), name)
        if name in ("linalg", "torch", "jax"):
            return importlib.import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
