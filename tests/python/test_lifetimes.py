"""Solvers among callbacks, forks and child processes."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import strake

A = sp.csr_matrix(sp.diags([-1.0, 4.0, -1.0], [-1, 0, 1], shape=(9, 9)))
B = A @ np.ones(9)


@pytest.mark.parametrize("place", ["monitor", "preconditioner"])
@pytest.mark.parametrize(
    "misuse",
    [
        lambda solver: solver.close(),
        lambda solver: solver.solve(B),
        lambda solver: solver.precondition(B),
        lambda solver: solver.set_values(2 * A),
    ],
)
def test_a_callback_can_neither_close_nor_enter_its_solver(place, misuse):
    armed = []

    def callback(name, result):
        if armed and name == place:
            misuse(armed.pop())
        return result

    solver = strake.Solver(A, preconditioner=lambda r: callback("preconditioner", r))
    armed.append(solver)
    with pytest.raises(strake.Error, match=f"{place} failed") as caught:
        solver.solve(B, monitor=lambda *_: callback("monitor", False))
    assert "its own callback" in str(caught.value.__cause__)
    np.testing.assert_allclose(solver.solve(B), 1, 1e-6)


def test_a_callback_may_use_other_solvers_and_free_memory():
    def monitor(*_):
        np.testing.assert_allclose(strake.solve(A, B), 1, 1e-6)
        strake.free_memory()

    np.testing.assert_allclose(strake.solve(A, B, monitor=monitor), 1, 1e-6)


def test_a_failed_solve_leaves_no_report():
    solver = strake.Solver(A)
    for bad in (np.nan * B, B[1:], "text"):
        solver.solve(B)
        assert {"backward_error", "error_estimate"} <= solver.report.keys()
        with pytest.raises(strake.InputError):
            solver.solve(bad)
        assert solver.report == {}


def test_the_version_is_the_projects():
    project = (Path(__file__).parents[2] / "CMakeLists.txt").read_text()
    assert strake.__version__ == re.search(r"strake VERSION (\S+)", project)[1]


PRELUDE = """
import os, subprocess, sys
import numpy as np, scipy.sparse as sp, strake
A = sp.csr_matrix(sp.diags([-1.0, 4.0, -1.0], [-1, 0, 1], shape=(10**5, 10**5)))
b = A @ np.ones(10**5)
def check(solver):
    assert abs(solver.solve(b) - 1).max() < 1e-4
def new_solver(method):
    return strake.Solver(A, method=method, device="cpu")
"""


def run(script):
    environment = {**os.environ, "OMP_NUM_THREADS": "2"}
    command = [sys.executable, "-c", PRELUDE + script]
    subprocess.run(command, check=True, timeout=300, env=environment)


@pytest.mark.parametrize("child", ["pass", "check(held); check(new_solver('cg'))"])
def test_a_forked_child_ends_normally_and_its_parent_goes_on(child):
    run(f"""
held = new_solver("cg")
check(held)
if os.fork() == 0:
    {child}
    sys.exit(0)
assert os.wait()[1] == 0
check(held)
try:
    check(new_solver("direct"))
except strake.Error as error:
    assert error.code == "unavailable"
""")


def test_mpiexec_can_be_started_after_a_solve():
    run("""
def environment():
    return sorted(subprocess.check_output("env").splitlines())
before = environment()
check(new_solver("cg"))
assert environment() == before
subprocess.run(["mpiexec", "-n", "2", "true"], check=True)
""")
