"""A sparse matrix in the arrays of PyTorch or JAX, which need no CuPy."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _c as c
from ._dlpack import Borrowed


def memory_of(array: Borrowed) -> int:
    return c.HOST if array.gpu is None else c.DEVICE


@dataclass(frozen=True)
class BorrowedMatrix:
    """Both index arrays have one type. `rows` has the offsets if `format` is "csr"."""

    format: str
    shape: tuple[int, int]
    rows: Borrowed
    columns: Borrowed
    values: Borrowed
    stream: int | None
    """The CUDA stream after whose work the arrays are ready."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    def to_matrix(self, context: c.Context) -> c.Matrix:
        c.context_set_stream(context, self.stream)
        make = c.matrix_from_csr if self.format == "csr" else c.matrix_from_coo
        return make(
            context,
            c.SCALARS[self.dtype.name],
            memory_of(self.values),
            c.INDICES[self.rows.dtype.name],
            0,
            *self.shape,
            self.values.shape[0],
            self.rows.address,
            self.columns.address,
            self.values.address,
        )
