"""Times strake.solve against SciPy's CG and PyAMG on poisson7:N: python python_peers.py [N]."""

import sys
import time

import numpy as np
import pyamg
import scipy.sparse.linalg
import strake

n = int(sys.argv[1]) if len(sys.argv) > 1 else 100
A = pyamg.gallery.poisson((n, n, n), format="csr")
b = np.ones(n**3)
solvers = {
    "strake.solve": lambda: strake.solve(A, b, device="cpu"),
    "SciPy's cg": lambda: scipy.sparse.linalg.cg(A, b, rtol=1e-8)[0],
    "PyAMG, aggregation": lambda: pyamg.smoothed_aggregation_solver(A).solve(
        b, tol=1e-8, accel="cg"
    ),
    "PyAMG, classical": lambda: pyamg.ruge_stuben_solver(A).solve(
        b, tol=1e-8, accel="cg"
    ),
}
for name, solve in solvers.items():
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        x = solve()
        seconds.append(time.perf_counter() - start)
    residual = np.linalg.norm(b - A @ x) / np.linalg.norm(b)
    print(
        f"{name:20} first {seconds[0]:.2f} s, median {np.median(seconds):.2f} s, residual {residual:.1e}"
    )
