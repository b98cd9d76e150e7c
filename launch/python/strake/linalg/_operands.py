"""SciPy's rules for the arguments of its solvers."""

import importlib
from typing import Any

import numpy as np

from .._arrays import is_on_gpu
from .._matrix import as_matrix
from .._scalars import as_array, scalar_type


def sparse_module(thing: Any, part: str = "") -> Any:
    """Returns scipy.sparse or CuPy's counterpart, or their module `part`."""
    root = "cupyx.scipy.sparse" if is_on_gpu(thing) else "scipy.sparse"
    return importlib.import_module(f"{root}.{part}" if part else root)


def as_operator(A: Any) -> Any:
    """Anything with a shape and a matvec becomes a whole LinearOperator."""
    A = as_matrix(A, "A")
    return sparse_module(A, "linalg").aslinearoperator(A) if hasattr(A, "matvec") else A


def as_vector(given: Any, name: str, length: int, shape: tuple[int, int]) -> Any:
    """A single column loses its second dimension."""
    vector = as_array(given, name)
    if vector.shape not in ((length,), (length, 1)):
        raise ValueError(
            f"shapes of A {shape} and {name} {vector.shape} are incompatible"
        )
    return vector.reshape(length)


def common_type(*operands: Any) -> np.dtype[Any]:
    return scalar_type([part.dtype for part in operands if part is not None], None)
