"""A matrix that the library holds, and its new values."""

from typing import Any

import numpy as np

from . import _arrays as arrays
from . import _c as c
from ._borrowed import BorrowedMatrix
from ._context import follow_stream, in_widest, together
from ._entries import entries_of
from ._scalars import as_array, as_columns


def as_matrix(given: Any, name: str) -> Any:
    """Sparse matrices and operators stay as they are. The rest becomes an array."""
    if isinstance(given, BorrowedMatrix):
        return given
    if not hasattr(given, "tocsr") and not hasattr(given, "matvec"):
        given = as_array(given, name)
    if len(given.shape) != 2:
        raise ValueError(f"{name} has the shape {given.shape}")
    return given


class Matrix:
    """The library's copy of a matrix. Its calls are collective over `comm`."""

    def __init__(
        self,
        given: Any,
        name: str,
        *,
        context: c.Context,
        comm: Any,
        local_rows: int | None,
        dtype: np.dtype[Any],
    ) -> None:
        self._given = given
        self._name = name
        self._context = context
        self._comm = comm
        self._dtype = dtype
        if isinstance(given, BorrowedMatrix):
            self.handle, given_type = given.to_matrix(context), given.dtype
        else:
            self.handle, given_type = self._copy(local_rows)
        if given_type != dtype:
            self.handle = c.matrix_to_single(self.handle)

    def _copy(self, local_rows: int | None) -> tuple[c.Matrix, np.dtype[Any]]:
        given, comm = self._given, self._comm
        with together(comm):
            follow_stream(self._context, given)
            # With several ranks, coordinates are global only if local_rows is given.
            pattern, values = entries_of(given, comm is None or local_rows is not None)
            values = as_columns(values, self._dtype, self._name)
            self._pattern = pattern.copy()
        self._keeps_order = getattr(given, "format", None) == pattern.layout
        values = in_widest(values, comm)
        rows = given.shape[0] if local_rows is None else local_rows
        return self._pattern.to_matrix(self._context, rows, values), values.dtype

    def set_values(self, given: Any) -> None:
        with together(self._comm):
            is_whole = hasattr(given, "tocsr") or len(np.shape(given)) == 2
            values = self._values_of(given) if is_whole else self._checked_data(given)
            follow_stream(self._context, self._given, values)
        values = in_widest(values, self._comm)
        kind = (c.SCALARS[values.dtype.name], arrays.memory_of(values))
        c.matrix_set_values(self.handle, *kind, len(values), arrays.address(values))

    def _values_of(self, matrix: Any) -> Any:
        """Returns a whole matrix's values in the order of the first pattern."""
        is_coo = self._pattern.layout == "coo"
        pattern, values = entries_of(as_matrix(matrix, self._name), is_coo)
        values = as_columns(values, self._dtype, "values")
        if pattern.equals(self._pattern):
            return values
        placed = arrays.module_for(values).zeros(
            len(self._pattern.columns), values.dtype
        )
        placed[pattern.places_in(self._pattern)] = values
        return placed

    def _checked_data(self, data: Any) -> Any:
        """Bare values mean nothing unless the caller's index arrays are unchanged."""
        if not self._keeps_order:
            raise ValueError("give a whole matrix: the first one was converted")
        pattern, _ = entries_of(self._given, self._pattern.layout == "coo")
        if not pattern.equals(self._pattern):
            raise ValueError(
                "the pattern or its order has changed; give a whole matrix"
            )
        return as_columns(data, self._dtype, "values")
