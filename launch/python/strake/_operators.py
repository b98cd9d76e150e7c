"""The products and adjoints of the linear maps that a caller gives."""

import contextlib
from collections.abc import Callable
from typing import Any

LinearMap = Callable[[Any], Any]


def product_of(operator: Any, name: str, comm: Any) -> LinearMap:
    """Returns a LinearOperator's method `name`, which is matvec or rmatvec."""
    method: LinearMap = getattr(operator, name)
    # The public method checks the length of x, and would refuse one rank's part of it.
    return method if comm is None else getattr(operator, f"_{name}", method)


def adjoint_of(given: Any, comm: Any, zeros: Callable[[], Any]) -> LinearMap | None:
    """Returns the conjugate transpose of an operator or a matrix, if it has one."""
    if not hasattr(given, "rmatvec"):
        if callable(given) or not hasattr(given, "T"):
            return None
        return lambda x: (given.T @ x.conj()).conj()
    adjoint = product_of(given, "rmatvec", comm)
    # Every LinearOperator has the method, so only a call shows whether it is defined.
    # Any other failure is left for the solve that needs the adjoint to report.
    with contextlib.suppress(Exception):
        try:
            adjoint(zeros())
        except NotImplementedError:
            return None
    return adjoint


def oriented(product: LinearMap, adjoint: LinearMap | None, op: str) -> LinearMap:
    """Returns the map that the option op names."""
    # Without an adjoint, a transposed solve can have succeeded only if A is Hermitian.
    backward = adjoint or product
    if op == "t":
        return lambda x: backward(x.conj()).conj()
    return product if op == "n" else backward
