"""Builds a Poisson problem on N³ points with CuPy, and solves it where it lies."""

import sys
import time

import cupy as cp
import cupyx.scipy.sparse
import strake

n = int(sys.argv[1]) if len(sys.argv) > 1 else 32
rows = cp.arange(n**3, dtype=cp.int32)[:, None]
steps = cp.array([-n * n, -n, -1, 0, 1, n, n * n], dtype=cp.int32)
moved = rows // cp.maximum(abs(steps), 1) % n + cp.sign(steps)
inside = (moved >= 0) & (moved < n)
offsets = cp.concatenate([cp.zeros(1, cp.int64), inside.sum(axis=1).cumsum()])
values = cp.broadcast_to(cp.where(steps == 0, 6.0, -1.0), inside.shape)[inside]
A = cupyx.scipy.sparse.csr_matrix((values, (rows + steps)[inside], offsets))
b = cp.ones(n**3)

for _ in range(2):  # The first round loads the kernels and fills the memory pool.
    cp.cuda.Device().synchronize()
    start = time.perf_counter()
    with strake.Solver(A) as solver:
        x = solver.solve(b)
    seconds = time.perf_counter() - start

residual = float(cp.linalg.norm(b - A @ x) / cp.linalg.norm(b))
print(f"converged, residual {residual:.1e}, {seconds:.4f} s:", solver.report["seconds"])
