"""A small system, and what the program makes of files that hold it."""

import numpy as np
import scipy.io
import scipy.sparse as sp
from jobs import DEVICE, run

A = sp.csr_array(sp.diags([-1.0, 8, -2, 3], [-1, 0, 1, 5], shape=(12, 12)))
X = np.arange(1.0, 13) / 4
B = A @ X


def succeed(*arguments, ranks=None):
    status, report = run(*arguments, *DEVICE, ranks=ranks)
    assert status == 0, report


def matrix_in(name, ranks=None):
    succeed("convert", name, "read.mtx", ranks=ranks)
    return sp.csr_array(scipy.io.mmread("read.mtx"))


def expect_matrix(name, expected, ranks=None):
    np.testing.assert_array_equal(matrix_in(name, ranks).toarray(), expected.toarray())


def solution(matrix, rhs, ranks=None):
    succeed("solve", matrix, "--rhs", rhs, "--rtol=1e-12", "-o", "x.mtx", ranks=ranks)
    return scipy.io.mmread("x.mtx").squeeze()


def refusal(name, ranks=None):
    status, report = run("info", name, *DEVICE, ranks=ranks)
    assert status == 2, report
    return report["error"]["message"]
