"""Times a cycle on CuPy arrays against one inside a solve: python precondition.py [N].

The matrix is poisson7:N. The time inside a solve is that of the report's profile.
"""

import sys
import time

import cupy as cp
import strake
from cupyx.scipy import sparse

CALLS = 200

n = int(sys.argv[1]) if len(sys.argv) > 1 else 128
line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n))
A = sparse.csr_matrix(sparse.kronsum(sparse.kronsum(line, line, "csr"), line, "csr"))
b = cp.ones(n**3)

with strake.Solver(A, profile=True) as solver:
    solver.solve(b)
    levels = [p for p in solver.report["profile"] if p["name"].startswith("cycle")]
    inside = sum(level["seconds"] / level["calls"] for level in levels)
    for _ in range(2):  # The first round records the cycle.
        cp.cuda.Device().synchronize()
        start = time.perf_counter()
        for _ in range(CALLS):
            solver.precondition(b)
        enqueued = (time.perf_counter() - start) / CALLS
        cp.cuda.Device().synchronize()
        outside = (time.perf_counter() - start) / CALLS

print(
    f"inside a solve {1e6 * inside:.0f} us, through precondition {1e6 * outside:.0f} us, "
    f"ratio {outside / inside:.3f}; the host took {1e6 * enqueued:.0f} us for a call"
)
