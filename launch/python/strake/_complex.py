"""A complex right-hand side on a real solver.

For a real A, the system A x = b splits into A Re x = Re b and A Im x = Im b. The two
parts are solved as columns of one real system.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import module_for, width
from ._report import Report


def split(array: Any) -> Any:
    """Returns the real parts of all columns, followed by their imaginary parts."""
    arrays = module_for(array)
    columns = array.reshape(len(array), width(array))
    return arrays.asfortranarray(arrays.hstack([columns.real, columns.imag]))


def joined(parts: Any, shape: tuple[int, ...]) -> Any:
    """The inverse of `split`."""
    half = parts.shape[1] // 2
    return (parts[:, :half] + 1j * parts[:, half:]).reshape(shape)


def tolerances_of_parts(
    options: dict[str, Any], dtype: np.dtype[Any]
) -> dict[str, Any]:
    """Returns overrides under which the two parts together meet the tolerances.

    Relative residuals need none. But two parts that each meet max(rtol |b|, atol) can
    miss it together by a factor of up to sqrt(2).
    """
    atol = float(options.get("atol", 0))
    if atol == 0:
        return {}
    rtol = options.get("rtol", "auto")
    if str(rtol).lower() == "auto":
        rtol = 1e-4 if dtype == np.float32 else 1e-8  # The library's defaults.
    return {"rtol": float(rtol) / math.sqrt(2), "atol": atol / math.sqrt(2)}


def report_for_complex(
    report: Report, sizes: Any, measure: Callable[[int], Report]
) -> Report:
    """Restates the report of the parts for the complex columns.

    `sizes` has the norm of each part of b, and `measure(j)` reports on part j alone.
    """
    shares, residuals = np.zeros((2, len(sizes)))
    for part in np.flatnonzero(sizes):
        alone = measure(int(part))
        shares[part], residuals[part] = alone["projection"], alone["residual"]
    # A residual is relative to what the projection has left of b.
    kept = sizes * np.sqrt(np.maximum(1 - shares**2, 0))
    return Report(
        report,
        columns=len(sizes) // 2,
        residual=_largest_ratio(residuals * kept, kept),
        projection=_largest_ratio(shares * sizes, sizes),
    )


def _largest_ratio(above: Any, below: Any) -> float:
    """Combines the norms of each column's two parts, and divides them."""
    above, below = (np.hypot(*norms.reshape(2, -1)) for norms in (above, below))
    return float((above[below > 0] / below[below > 0]).max(initial=0))
