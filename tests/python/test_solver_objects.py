"""A Solver as an operator, its progress, other libraries' arrays, and threads."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse.linalg as sla
import strake
from grids import laplacian
from numpy.testing import assert_allclose

A = laplacian(20)
B = np.random.default_rng(0).normal(size=400)
X = np.linalg.solve(A.toarray(), B)
LOWEST = np.linalg.eigvalsh(A.toarray())[:3]


def test_a_solver_is_the_inverse_as_a_linear_operator():
    matrix = laplacian(20, wind=1) * (1 + 2j)
    inverse = np.linalg.inv(matrix.toarray())
    with strake.Solver(matrix) as solver:
        assert isinstance(solver, sla.LinearOperator)
        assert (solver.shape, solver.dtype) == (matrix.shape, matrix.dtype)
        assert_allclose(solver @ B, inverse @ B, atol=1e-6)
        assert_allclose(solver.H @ B, inverse.conj().T @ B, atol=1e-6)
        assert_allclose(solver.T @ B[:, None], inverse.T @ B[:, None], atol=1e-6)
        assert_allclose(
            (2 * solver) @ np.c_[B, B], 2 * inverse @ np.c_[B, B], atol=1e-6
        )


def test_eigsh_and_lobpcg_take_a_solver():
    with strake.Solver(A, rtol=1e-11) as solver:
        assert_allclose(
            np.sort(sla.eigsh(A, 3, sigma=0, OPinv=solver, v0=B)[0]), LOWEST, 1e-9
        )
        start = np.random.default_rng(1).normal(size=(400, 3))
        found = sla.lobpcg(A, start, M=solver, largest=False, tol=1e-7, maxiter=60)[0]
        assert_allclose(np.sort(found), LOWEST, 1e-9)


def test_the_history_and_the_printed_progress_are_those_of_the_last_solve(capsys):
    with strake.Solver(A, method="cg", precond="none", batch=1, verbose=True) as solver:
        solver.solve(np.ones(400))
        capsys.readouterr()
        iterates = []
        solver.solve(B, atol=1e-6, callback=iterates.append)
        steps = [entry for entry in solver.history if entry[0] > 0]
        assert [step for step, _ in steps] == list(
            range(1, solver.report["iterations"] + 1)
        )
        residuals = [np.linalg.norm(B - A @ x) / np.linalg.norm(B) for x in iterates]
        assert_allclose([residual for _, residual in steps], residuals, 1e-6)
        lines = capsys.readouterr().out.splitlines()
        assert len(lines) == len(solver.history) + 1
        assert lines[-1].startswith(f"converged after {len(steps)} iterations of cg")


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def test_any_array_is_taken_by_dlpack():
    x = strake.solve(A, OnlyDlpack(B), x0=OnlyDlpack(np.ones(400)))
    assert_allclose(np.from_dlpack(x), X, atol=1e-6)


@pytest.mark.parametrize("options", [{"precond": "amg"}, {"precond": "jacobi"}])
def test_independent_solvers_run_at_the_same_time(options):
    both_are_solving = threading.Barrier(2, timeout=60)

    def work(factor):
        has_met = []

        def meet(*_):
            if not has_met:
                has_met.append(both_are_solving.wait())

        with strake.Solver(factor * A, **options) as solver:
            x = solver.solve(B, monitor=meet)
        assert has_met
        return factor * x

    with ThreadPoolExecutor(2) as pool:
        for x in pool.map(work, [1, 2]):
            assert_allclose(x, X, atol=1e-6)


def test_threads_may_share_a_solver_and_factorise_together(direct):
    with strake.Solver(A) as shared, ThreadPoolExecutor(4) as pool:
        calls = [lambda: shared.solve(B), lambda: strake.solve(A, B, method="direct")]
        for x in pool.map(lambda call: call(), 10 * calls):
            assert_allclose(x, X, atol=1e-6)
