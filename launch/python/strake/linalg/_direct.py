"""spsolve, splu and factorized."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse.linalg import MatrixRankWarning

from .._arrays import module_for
from .._errors import NotConverged
from .._matrix import as_matrix
from .._scalars import as_array
from .._solver import Solver
from ._operands import common_type, sparse_module


def _with_entries(A: Any) -> Any:
    if hasattr(A, "matvec"):
        raise TypeError("A must have entries, and cannot be an operator")
    return as_matrix(A, "A")


def _is_singular(failure: NotConverged) -> bool:
    return failure.report is not None and failure.report["status"] == "singular"


def _solve_closely(solver: Solver, b: Any) -> Any:
    """Aims near the rounding level, as callers of a direct solver expect."""
    rtol = 1e-12 if np.finfo(solver.dtype).bits == 64 else 1e-6
    try:
        return solver.solve(b, rtol=rtol)
    except NotConverged as failure:
        if _is_singular(failure):
            raise
        # Rounding may keep the residual above that, and the usual tests then decide.
        return solver.solve(b, x0=failure.x)


def spsolve(A: Any, b: Any, permc_spec: Any = None, use_umfpack: bool = True) -> Any:
    """Solves A·x = b by the plan that Strake chooses. The last two arguments are ignored.

    A singular matrix with an inconsistent b gives a MatrixRankWarning and NaN.
    """
    A = _with_entries(A)
    is_sparse = hasattr(b, "toarray")
    dense = as_array(b.toarray() if is_sparse else b, "b")
    if A.shape[0] != A.shape[1]:
        raise ValueError(f"matrix must be square (has shape {A.shape})")
    if dense.shape[:1] != A.shape[:1]:
        raise ValueError(f"matrix - rhs dimension mismatch ({A.shape} - {dense.shape})")
    if dense.shape[1:] == (1,):
        dense = dense.reshape(-1)
    with Solver(A, dtype=common_type(A, dense)) as solver:
        try:
            x = _solve_closely(solver, dense)
        except NotConverged as failure:
            if not _is_singular(failure):
                raise
            warnings.warn("Matrix is exactly singular", MatrixRankWarning, stacklevel=2)
            x = module_for(dense).full(dense.shape, np.nan, solver.dtype)
    if not is_sparse or x.ndim == 1:
        return x
    kinds = sparse_module(x)
    is_array = isinstance(b, getattr(kinds, "sparray", ()))
    return kinds.csc_array(x) if is_array else kinds.csc_matrix(x)


class Factors:
    """What splu returns. The factors stay inside the library, so it has no L and U."""

    def __init__(self, A: Any) -> None:
        if A.shape[0] != A.shape[1]:
            raise ValueError("can only factor square matrices")
        self._solver = Solver(A, method="direct")
        self.shape: tuple[int, int] = A.shape
        # A random b lies outside the range of a singular matrix.
        trial = np.random.default_rng(0).uniform(1, 2, A.shape[0])
        try:
            self._solver.solve(trial.astype(self._solver.dtype))
        except NotConverged as failure:
            raise RuntimeError("Factor is exactly singular") from failure
        self.nnz: int = round(self._solver.report["fill"] * self._solver.report["nnz"])

    def solve(self, rhs: Any, trans: str = "N") -> Any:
        """Solves with A, or with its transpose ("T") or conjugate transpose ("H")."""
        rhs = as_array(rhs, "rhs")
        if rhs.shape[:1] != self.shape[:1]:
            raise ValueError("b is of incompatible size")
        return self._solver.solve(rhs, trans=trans)


def splu(
    A: Any,
    permc_spec: Any = None,
    diag_pivot_thresh: Any = None,
    relax: Any = None,
    panel_size: Any = None,
    options: Any = None,
) -> Factors:
    """Factorises A, on the GPU if there is one. The other arguments are ignored."""
    return Factors(_with_entries(A))


def factorized(A: Any) -> Callable[..., Any]:
    """Returns a function that solves with the factors of A."""
    return splu(A).solve
