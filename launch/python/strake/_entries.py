"""A sparse matrix's arrays."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._arrays import address, memory_of, module_for
from ._library import INDICES, SCALARS, Handle


@dataclass(frozen=True)
class Pattern:
    layout: str  # "csr" or "coo"
    shape: tuple[int, int]
    rows: Any
    columns: Any

    def copy(self) -> "Pattern":
        """One that stays as it is when the caller's arrays are changed in place."""
        return replace(self, rows=self.rows.copy(), columns=self.columns.copy())

    def equals(self, other: "Pattern") -> bool:
        arrays = module_for(self.rows)
        return (self.layout, self.shape) == (other.layout, other.shape) and all(
            bool(arrays.array_equal(ours, theirs))
            for ours, theirs in ((self.rows, other.rows), (self.columns, other.columns))
        )

    def to_matrix(self, context: Handle, local_rows: int, values: Any) -> Handle:
        return Handle(
            "matrix",
            f"from_{self.layout}",
            context,
            SCALARS[values.dtype.name],
            memory_of(values),
            INDICES[self.rows.dtype.name],
            0,
            local_rows,
            self.shape[1],
            len(values),
            address(self.rows),
            address(self.columns),
            address(values),
        )


def entries_of(matrix: Any, takes_coo: bool) -> tuple[Pattern, Any]:
    """Its pattern and its values, which share its arrays where they can."""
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
