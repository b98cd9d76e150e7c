"""Solves large sparse systems Ax = b on GPUs and CPUs. docs/python.md is the guide."""

from ._context import free_memory
from ._errors import Error, InputError, NotConverged
from ._solver import Solver, solve

__all__ = ["Error", "InputError", "NotConverged", "Solver", "free_memory", "solve"]
