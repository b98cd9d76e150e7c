"""A sparse matrix's arrays."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _c as c
from ._arrays import address, memory_of, module_for, moved_to


@dataclass(frozen=True)
class Pattern:
    layout: str  # "csr" or "coo"
    shape: tuple[int, int]
    rows: Any
    columns: Any

    def copy(self) -> "Pattern":
        """Returns a pattern that in-place changes of the caller's arrays leave alone."""
        return replace(self, rows=self.rows.copy(), columns=self.columns.copy())

    def equals(self, other: "Pattern") -> bool:
        arrays = module_for(self.rows)
        return (self.layout, self.shape) == (other.layout, other.shape) and all(
            bool(arrays.array_equal(ours, moved_to(ours, theirs)))
            for ours, theirs in ((self.rows, other.rows), (self.columns, other.columns))
        )

    def _keys(self) -> Any:
        """Returns row * columns + column for each entry."""
        arrays = module_for(self.rows)
        rows = self.rows
        if self.layout == "csr":
            entries = arrays.arange(len(self.columns))
            rows = arrays.searchsorted(self.rows, entries, side="right") - 1
        for indices, end in zip((rows, self.columns), self.shape, strict=True):
            if ((indices < 0) | (indices >= end)).any():
                raise ValueError(f"an index lies outside the shape {self.shape}")
        return rows.astype(np.int64) * self.shape[1] + self.columns

    def places_in(self, first: "Pattern") -> Any:
        """Returns each entry's position in `first`, which must contain this pattern.

        The k-th duplicate of an entry goes to its k-th duplicate there, so no two
        entries get the same position.
        """
        if self.shape != first.shape:
            raise ValueError(
                f"the pattern has the shape {self.shape}, not {first.shape}"
            )
        arrays = module_for(self.rows)
        keys, known = self._keys(), moved_to(self.rows, first._keys())
        order, known_order = arrays.argsort(keys), arrays.argsort(known)
        keys, known = keys[order], known[known_order]
        duplicate = arrays.arange(len(keys)) - arrays.searchsorted(keys, keys)
        found = arrays.searchsorted(known, keys) + duplicate
        is_new = found >= arrays.searchsorted(known, keys, side="right")
        if is_new.any():
            row, column = divmod(int(keys[is_new][0]), self.shape[1])
            raise ValueError(
                f"the pattern has a new entry in row {row + 1}, column {column + 1}; "
                "make a new solver"
            )
        places = arrays.empty_like(order)
        places[order] = known_order[found]
        return places

    def to_matrix(self, context: c.Context, local_rows: int, values: Any) -> c.Matrix:
        make = c.matrix_from_csr if self.layout == "csr" else c.matrix_from_coo
        return make(
            context,
            c.SCALARS[values.dtype.name],
            memory_of(values),
            c.INDICES[self.rows.dtype.name],
            0,
            local_rows,
            self.shape[1],
            len(values),
            address(self.rows),
            address(self.columns),
            address(values),
        )


def entries_of(matrix: Any, takes_coo: bool) -> tuple[Pattern, Any]:
    """Returns the pattern and the values, without a copy where that is possible."""
    arrays = module_for(matrix)
    layout = "csr"
    if not hasattr(matrix, "tocsr"):
        rows, columns = arrays.nonzero(matrix)
        values = matrix[rows, columns]
        rows = arrays.searchsorted(rows, arrays.arange(matrix.shape[0] + 1))
    elif matrix.format == "coo" and takes_coo:
        layout, rows, columns, values = "coo", matrix.row, matrix.col, matrix.data
    else:
        csr = matrix.tocsr()
        rows, columns, values = csr.indptr, csr.indices, csr.data
    expected = len(values) if layout == "coo" else matrix.shape[0] + 1
    if len(rows) != expected or len(columns) != len(values):
        raise ValueError("the lengths of the matrix's arrays do not fit together")
    index = np.result_type(rows.dtype, columns.dtype, np.int32)
    rows = arrays.ascontiguousarray(rows, index)
    columns = arrays.ascontiguousarray(columns, index)
    return Pattern(layout, matrix.shape, rows, columns), values
