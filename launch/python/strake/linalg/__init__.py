"""The solvers of scipy.sparse.linalg, for SciPy's and CuPy's matrices.

They have SciPy's signatures, return values and errors. docs/drop-in.md is the guide.
"""

from scipy.sparse.linalg import LinearOperator, MatrixRankWarning, aslinearoperator

from ._direct import Factors, factorized, splu, spsolve
from ._iterative import bicgstab, cg, gmres, minres
from ._least_squares import lsqr

__all__ = [
    "Factors",
    "LinearOperator",
    "MatrixRankWarning",
    "aslinearoperator",
    "bicgstab",
    "cg",
    "factorized",
    "gmres",
    "lsqr",
    "minres",
    "splu",
    "spsolve",
]
