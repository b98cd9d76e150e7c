"""Times auto against the plans that can be named: python named_plans.py DEVICE COLUMNS A b [G xyz].

The files are in the Matrix Market format. Columns after the first are A times random vectors.
"""

import math
import sys
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
import strake


def timed(A: Any, b: Any, **options: Any) -> tuple[float, Any]:
    """Set-up plus solve, which is infinite for a failure, and the report."""
    with strake.Solver(A, **options) as solver:
        try:
            solver.solve(b)
        except strake.NotConverged:
            return math.inf, solver.report
        seconds = solver.report["seconds"]
        return seconds["setup"] + seconds["solve"], solver.report


def compare(A: Any, b: Any, columns: int, **options: Any) -> str:
    """A plan is stopped once it is slower than the best so far."""
    others = np.random.default_rng(1).standard_normal((len(b), columns - 1))
    b = np.asfortranarray(np.c_[b, A @ others])
    if options["device"] == "cuda":
        timed(A, b, **options)  # The first use of a library or a kernel is slow.
    auto, report = timed(A, b, **options)
    tried = [attempt["precond"] for attempt in report["attempts"]]
    best, winner = auto, "auto"
    for precond in dict.fromkeys([tried[0], "none", "amg", "jacobi", "ilut"]):
        if tried == [precond]:
            continue
        plan = {"method": "direct"} if precond == "none" else {"precond": precond}
        seconds = timed(A, b, time_limit=min(best, 600), **plan, **options)[0]
        if seconds < best:
            best, winner = seconds, plan.get("method", precond)
    return f"{auto / best:.2f} auto {auto:.3f} s by {tried}, {winner} {best:.3f} s"


if __name__ == "__main__":
    matrix, rhs, *side = (scipy.io.mmread(path) for path in sys.argv[3:])
    given = dict(zip(("gradient", "coordinates"), side, strict=False))
    system = sp.csr_matrix(matrix), np.ravel(rhs)
    print(compare(*system, int(sys.argv[2]), device=sys.argv[1], **given))
