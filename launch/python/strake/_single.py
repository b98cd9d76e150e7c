"""What a solver in single precision does for operands in double precision."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import module_for
from ._norms import column_norms, columns_of


def column_scales(array: Any, comm: Any) -> Any:
    """Powers of two near the columns' norms, by which they fit single precision."""
    return module_for(array).asarray(
        np.ldexp(0.5, np.frexp(column_norms(array, comm))[1])
    )


def judge_in_double(
    report: dict[str, Any], product: Callable[[Any], Any], b: Any, x: Any, comm: Any
) -> None:
    """Corrects the report of a solve that saw an operator's products only rounded."""
    residuals = b.copy()
    for residual, column in zip(columns_of(residuals), columns_of(x), strict=True):
        residual -= product(column.astype(b.dtype)).reshape(len(b))
    misfits, sizes = column_norms(residuals, comm), column_norms(b, comm)
    misfits, sizes = misfits[sizes > 0], sizes[sizes > 0]
    options = report["options"]
    if options["rtol"] == "auto":
        # The residual is at its rounding floor, and x has passed by its error.
        report["residual"] = float((misfits / sizes).max(initial=0))
        return
    tolerances = np.maximum(options["rtol"], options["atol"] / sizes)
    seemed_met = report["residual"] <= tolerances.max(initial=0)
    report["residual"] = float((misfits / sizes).max(initial=0))
    if seemed_met and not (misfits / sizes <= tolerances).all():
        report["status"] = "stagnated"
        report["message"] = (
            f"single precision hid a residual of {report['residual']:.1e}, which is "
            "above the tolerance; use double precision"
        )
