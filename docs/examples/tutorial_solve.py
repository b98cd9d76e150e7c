"""Solves the system that tutorial_assemble.py wrote, and checks the answer."""

import numpy as np
import scipy.io
import scipy.sparse.linalg
import strake

A = scipy.io.mmread("a.mtx").tocsr()
b = scipy.io.mmread("b.mtx").ravel()
u = scipy.io.mmread("u.mtx").ravel()

with strake.Solver(A) as solver:
    x = solver.solve(b)
    report = solver.report
print(f"{report.method} with {report.precond}: {report.iterations} iterations")

direct = scipy.sparse.linalg.spsolve(A, b)
print(f"estimated error       {report.error_estimate:.1e}")
print(f"algebraic error       {np.abs(x - direct).max() / np.abs(direct).max():.1e}")
print(f"discretisation error  {np.abs(direct - u).max() / np.abs(u).max():.1e}")
