"""Norms of columns that are spread over the ranks."""

from typing import Any

import numpy as np

from ._arrays import module_for


def columns_of(array: Any) -> Any:
    return array.T if array.ndim == 2 else [array]


def column_norms(array: Any, comm: Any) -> Any:
    """Returns each column's 2-norm, without overflow or underflow on the way."""
    norms = []
    for column in columns_of(array):
        largest = float(abs(column).max()) if len(column) else 0.0
        unit = column / (largest or 1.0)
        norms.append(largest * float(module_for(array).linalg.norm(unit)))
    return np.hypot.reduce([norms] if comm is None else comm.allgather(norms))
