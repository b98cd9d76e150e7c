"""Model matrices on a square grid."""

import scipy.sparse as sp


def laplacian(n, wind=0.0):
    """It is symmetric without wind."""
    line = sp.diags([-1.0 - wind, 2.0 + wind, -1.0], [-1, 0, 1], shape=(n, n))
    return sp.csr_array(sp.kronsum(line, line))
