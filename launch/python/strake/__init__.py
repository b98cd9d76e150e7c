"""Solves large sparse systems Ax = b on GPUs and CPUs. docs/python.md is the guide."""

from ._client import Client, RemoteSystem
from ._context import free_memory
from ._errors import Error, InputError, NotConverged
from ._solver import Solver, solve

__all__ = [
    "Client",
    "Error",
    "InputError",
    "NotConverged",
    "RemoteSystem",
    "Solver",
    "free_memory",
    "solve",
]
