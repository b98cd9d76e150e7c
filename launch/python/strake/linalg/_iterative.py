"""cg, bicgstab, gmres and minres."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import module_for
from .._errors import NotConverged
from .._solver import Solver
from ._operands import as_operator, as_vector, common_type, sparse_module

Callback = Callable[[Any], object]

_BREAKDOWN = -10  # As SciPy's bicgstab reports one.


def _square(A: Any) -> Any:
    A = as_operator(A)
    if A.shape[0] != A.shape[1]:
        raise ValueError(f"expected square matrix, but got shape={A.shape}")
    return A


def _residual_monitor(callback: Callback) -> Callable[[int, float], None]:
    """Calls back once for each iteration, and never stops the solve."""
    latest = 0

    def monitor(iteration: int, residual: float) -> None:
        nonlocal latest
        if iteration > latest:
            latest = iteration
            callback(residual)

    return monitor


def _iterate(
    method: str,
    A: Any,
    b: Any,
    x0: Any,
    M: Any,
    *,
    maxiter: int | None,
    steps_each: int = 1,
    callback: Callback | None = None,
    monitor: Callable[[int, float], None] | None = None,
    **options: Any,
) -> tuple[Any, int]:
    """Returns x and SciPy's info. `maxiter` counts rounds of `steps_each` iterations."""
    A = _square(A)
    b = as_vector(b, "b", A.shape[0], A.shape)
    if M is not None:
        M = as_operator(M)
        if M.shape != A.shape:
            raise ValueError("matrix and preconditioner have different shapes")
    if isinstance(x0, str) and x0 == "Mb":
        x0 = b if M is None else M @ b
    if x0 is not None:
        x0 = as_vector(x0, "x0", A.shape[0], A.shape)
    if options.get("atol", 0) is None or options.get("atol", 0) < 0:
        raise ValueError("if set, `atol` must be a real, non-negative number")
    # With entries to inspect and a free choice of the preconditioner, Strake does best.
    if M is not None or hasattr(A, "matvec"):
        options["method"] = method
    if maxiter is not None:
        options["max_iterations"] = maxiter * steps_each
    if callback is not None or monitor is not None:
        options["batch"] = 1
    dtype = common_type(A, b)
    with Solver(A, dtype=dtype, preconditioner=M, **options) as solver:
        try:
            return solver.solve(b, x0, monitor=monitor, callback=callback), 0
        except NotConverged as failure:
            report = solver.report
            if report["status"] in ("breakdown", "zero_pivot"):
                return failure.x, _BREAKDOWN
            is_at_limit = report["status"] == "iteration_limit"
            info = maxiter if is_at_limit and maxiter else report["iterations"]
            return failure.x, max(info, 1)


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Any, int]:
    """Solves a Hermitian definite system. Returns x and info, which is 0 on success."""

    return _iterate(
        "cg", A, b, x0, M, maxiter=maxiter, callback=callback, rtol=rtol, atol=atol
    )


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Any, int]:
    """Solves a square system. Returns x and info, which is 0 on success."""
    return _iterate(
        "bicgstab",
        A,
        b,
        x0,
        M,
        maxiter=maxiter,
        callback=callback,
        rtol=rtol,
        atol=atol,
    )


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    callback_type: str | None = None,
) -> tuple[Any, int]:
    """Solves a square system. Returns x and info, which is 0 on success.

    `maxiter` counts cycles of `restart` iterations. With a callback of the type
    "legacy", which is the default, it counts iterations.
    """
    kind = callback_type or "legacy"
    if kind not in ("x", "pr_norm", "legacy"):
        raise ValueError(f"Unknown callback_type: {callback_type!r}")
    longest_restart = 1000
    cycle = 20 if restart is None else restart
    watch: dict[str, Any] = {}
    if callback is not None and kind == "x":
        watch["callback"] = callback
    elif callback is not None:
        watch["monitor"] = _residual_monitor(callback)
    return _iterate(
        "gmres",
        A,
        b,
        x0,
        M,
        maxiter=maxiter,
        steps_each=1 if callback is not None and kind == "legacy" else cycle,
        rtol=rtol,
        atol=atol,
        restart=None if restart is None else min(restart, longest_restart),
        **watch,
    )


def _require_symmetric(operator: Any, name: str) -> None:
    """Compares uᴴ·A·v with (A·u)ᴴ·v for random u and v."""
    arrays = module_for(operator)
    u, v = arrays.asarray(np.random.default_rng(0).normal(size=(2, operator.shape[0])))
    au, av = operator @ u, operator @ v
    size = float(arrays.linalg.norm(u) * arrays.linalg.norm(av))
    slack = np.finfo(common_type(operator)).eps ** 0.5
    if abs(complex(arrays.vdot(u, av) - arrays.vdot(au, v))) > slack * size:
        raise ValueError(f"non-symmetric {name}")


def _shifted(A: Any, shift: float) -> Any:
    if hasattr(A, "matvec"):
        return sparse_module(A, "linalg").LinearOperator(
            A.shape, lambda x: A @ x - shift * x, dtype=A.dtype
        )
    kinds = sparse_module(A)
    return kinds.csr_matrix(A) - shift * kinds.identity(A.shape[0], A.dtype, "csr")


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Any, int]:
    """Solves (A − shift·I)·x = b for a Hermitian A. Returns x and info, as cg does."""
    A = _square(A)
    if check:
        _require_symmetric(A, "matrix")
        if M is not None:
            _require_symmetric(as_operator(M), "preconditioner")
    if shift != 0:
        A = _shifted(A, shift)
    return _iterate(
        "minres",
        A,
        b,
        x0,
        M,
        maxiter=maxiter,
        callback=callback,
        rtol=rtol,
        verbose=show,
    )
