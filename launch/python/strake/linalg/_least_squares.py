"""lsqr."""

import math
from typing import Any

import numpy as np

from .._arrays import module_for, moved_to
from .._errors import NotConverged
from .._solver import Solver
from ._operands import as_operator, as_vector, common_type, sparse_module

# SciPy's values of istop.
_ZERO, _CONSISTENT, _LEAST_SQUARES, _ILL_CONDITIONED, _ITERATION_LIMIT = 0, 1, 2, 6, 7


def _adjoint_times(A: Any, v: Any) -> Any:
    return A.rmatvec(v) if hasattr(A, "matvec") else (A.T @ v.conj()).conj()


def _frobenius_norm(A: Any) -> float:
    """That of an operator is estimated from products with random signs."""
    arrays = module_for(A)
    if not hasattr(A, "matvec"):
        return float(sparse_module(A, "linalg").norm(sparse_module(A).csr_matrix(A)))
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (4, A.shape[1]))
    sizes = [float(arrays.linalg.norm(A @ arrays.asarray(row))) for row in signs]
    return math.hypot(*sizes) / math.sqrt(len(sizes))


def _stacked(A: Any, r: Any, damp: float) -> tuple[Any, Any]:
    """Returns [A; damp·I] and [r; 0], whose least squares are the damped ones."""
    if damp == 0:
        return A, r
    kinds, arrays = sparse_module(A), module_for(A)
    below = damp * kinds.identity(A.shape[1], r.dtype, "csr")
    rhs = arrays.concatenate([r, arrays.zeros(A.shape[1], r.dtype)])
    return kinds.vstack([kinds.csr_matrix(A), below], "csr"), rhs


def _normal(A: Any, r: Any, damp: float) -> tuple[Any, Any]:
    """Returns the normal equations, since the library's operators must be square."""
    product = sparse_module(A, "linalg").LinearOperator(
        (A.shape[1], A.shape[1]),
        lambda x: A.rmatvec(A @ x) + damp**2 * x,
        dtype=r.dtype,
    )
    return product, A.rmatvec(r)


def lsqr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: Any = None,
) -> tuple[Any, int, int, float, float, float, float, float, float, Any]:
    """Minimises ‖A·x − b‖² + damp²·‖x − x0‖², and takes the x nearest to x0.

    Returns x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm and var, as SciPy
    does. Strake does not estimate the condition, so acond is NaN and conlim is ignored.
    """
    if calc_var:
        raise NotImplementedError("Strake does not estimate the variances")
    A = as_operator(A)
    arrays = module_for(A)
    given = as_vector(b, "b", A.shape[0], A.shape)
    guess = None if x0 is None else as_vector(x0, "x0", A.shape[1], A.shape)
    dtype = common_type(A, given, guess)
    b = moved_to(A, given).astype(dtype)
    start = arrays.zeros(A.shape[1], dtype) if guess is None else moved_to(A, guess)

    is_operator = hasattr(A, "matvec")
    matrix, rhs = (_normal if is_operator else _stacked)(A, b - A @ start, damp)
    with Solver(
        matrix,
        dtype=dtype,
        method="cg" if is_operator else "lsqr",
        precond="none",  # A scaling of the columns would lose the least norm.
        rtol=min((tol for tol in (atol, btol) if tol > 0), default=None),
        max_iterations=iter_lim,
        verbose=show,
    ) as solver:
        try:
            step = solver.solve(rhs)
        except NotConverged as failure:
            step = failure.x
    x = start + step

    def norm(v: Any) -> float:
        return float(arrays.linalg.norm(v))

    r = b - A @ x
    r1norm, xnorm = norm(r), norm(x)
    r2norm = math.hypot(r1norm, damp * norm(step))
    anorm = math.hypot(_frobenius_norm(A), damp * math.sqrt(A.shape[1]))
    arnorm = norm(_adjoint_times(A, r) - damp**2 * step)
    status, itn = solver.report["status"], solver.report["iterations"]
    if status != "converged":
        istop = _ITERATION_LIMIT if status == "iteration_limit" else _ILL_CONDITIONED
    elif norm(step) == 0:
        istop = _ZERO
    else:
        is_consistent = r2norm <= btol * norm(b) + atol * anorm * xnorm
        istop = _CONSISTENT if is_consistent else _LEAST_SQUARES
    x = moved_to(given, x)
    var = module_for(x).zeros(len(x))
    return x, istop, itn, r1norm, r2norm, anorm, math.nan, arnorm, xnorm, var
