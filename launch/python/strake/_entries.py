"""A sparse matrix's arrays."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._arrays import address, as_columns, memory_of, module_for
from ._library import INDICES, SCALARS, Handle


@dataclass(frozen=True)
class Entries:
    layout: str  # "csr" or "coo"
    shape: tuple[int, int]
    rows: Any
    columns: Any
    values: Any

    @staticmethod
    def of(matrix: Any, dtype: np.dtype[Any], takes_coo: bool) -> "Entries":
        """Shares the matrix's arrays where it can."""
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
        return Entries(
            layout,
            matrix.shape,
            arrays.ascontiguousarray(rows, index),
            arrays.ascontiguousarray(columns, index),
            as_columns(values, dtype, "the matrix"),
        )

    def remembered(self, matrix: Any) -> "Entries":
        """SciPy sorts a matrix in place in many calls, so such a pattern is copied."""
        if getattr(matrix, "has_canonical_format", True):
            return self
        return replace(self, rows=self.rows.copy(), columns=self.columns.copy())

    def has_pattern_of(self, other: "Entries") -> bool:
        arrays = module_for(self.values)
        return (self.layout, self.shape) == (other.layout, other.shape) and all(
            ours is theirs or bool(arrays.array_equal(ours, theirs))
            for ours, theirs in ((self.rows, other.rows), (self.columns, other.columns))
        )

    def to_matrix(self, context: Handle, local_rows: int) -> Handle:
        return Handle(
            "matrix",
            f"from_{self.layout}",
            context,
            SCALARS[self.values.dtype.name],
            memory_of(self.values),
            INDICES[self.rows.dtype.name],
            0,
            local_rows,
            self.shape[1],
            len(self.values),
            address(self.rows),
            address(self.columns),
            address(self.values),
        )
