"""A solver as the linear operator A⁻¹."""

import importlib
import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING or importlib.util.find_spec("scipy") is None:
    _Base = object
else:
    _Base = importlib.import_module("scipy.sparse.linalg").LinearOperator


class Inverse(_Base):
    """It is SciPy's LinearOperator if SciPy is installed, and takes GPU arrays too."""

    shape: tuple[int, int]
    dtype: Any

    def _describe(self, dtype: Any, shape: tuple[int, int]) -> None:
        base: Any = super()
        if _Base is not object:
            base.__init__(dtype, shape)
        self.dtype, self.shape = dtype, shape

    def solve(self, b: Any, *, trans: str | None = None) -> Any:
        raise NotImplementedError

    def matvec(self, x: Any) -> Any:
        return self.solve(x, trans="N")

    def rmatvec(self, x: Any) -> Any:
        return self.solve(x, trans="H")

    # SciPy's public methods would first copy their operand to the host.
    matmat = _matvec = _matmat = matvec
    rmatmat = _rmatvec = _rmatmat = rmatvec

    def __matmul__(self, x: Any) -> Any:
        base: Any = super()
        return base.__matmul__(x) if hasattr(x, "matvec") else self.matvec(x)
