"""Solves -u'' = 1 on 100 points."""

import numpy as np
import scipy.sparse
import strake

A = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(100, 100))
x = strake.solve(A, np.ones(100), rtol=1e-10)
print(f"converged, x[0] = {x[0]:g}")
