"""The Python package in one process, against NumPy's dense solves."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
import strake


def laplacian(n):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n))
    return sp.csr_matrix(sp.kronsum(line, line))


def residual(A, x, b):
    return np.linalg.norm(b - A @ x) / np.linalg.norm(b)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
@pytest.mark.parametrize(
    "dtype", ["float32", "float64", "complex64", "complex128", "int16"]
)
def test_any_format_and_type(form, dtype):
    dense = np.random.default_rng(1).integers(-2, 3, (9, 9)) + 30 * np.eye(9)
    dense = (dense + (1j * dense.T if "complex" in dtype else 0)).astype(dtype)
    b = np.arange(9).astype(dtype)
    x = strake.solve(sp.csr_array(dense).asformat(form), b)
    assert x.dtype == ("float64" if dtype == "int16" else dtype)
    np.testing.assert_allclose(x, np.linalg.solve(dense, b), atol=1e-4)


def test_lists_dense_matrices_and_mixed_types():
    np.testing.assert_allclose(strake.solve([[2, 1], [0, 4]], [3, 4]), [1, 1])
    np.testing.assert_allclose(strake.solve(2 * np.eye(2), [2j, 4]), [1j, 2])
    np.testing.assert_allclose(strake.solve(sp.eye(2).todense(), [1, 2]), [1, 2])
    assert strake.solve(sp.eye(2), [1, 2], precision="single").dtype == np.float32
    assert strake.solve(sp.csr_matrix((0, 0)), []).shape == (0,)


def test_columns_in_any_layout_leave_the_inputs_alone():
    A = laplacian(8)
    b = np.random.default_rng(2).random((128, 3))[::2]
    guess = np.ones((64, 3))
    x = strake.solve(A, b, guess)
    assert residual(A, x, b) <= 1e-8
    assert (guess == 1).all()
    assert strake.solve(A, b[:, :1]).shape == (64, 1)


def test_least_squares():
    A = np.random.default_rng(3).random((20, 5))
    x = strake.solve(sp.csr_matrix(A), np.ones(20))
    np.testing.assert_allclose(
        x, np.linalg.lstsq(A, np.ones(20), rcond=None)[0], atol=1e-6
    )


def test_a_solver_is_reused_and_takes_new_values():
    A = laplacian(50)
    b = np.ones(2500)
    with strake.Solver(A, near_nullspace=b, no_direct=True) as solver:
        x = solver.solve(b)
        assert solver.report["precond"] == "amg"
        first = solver.report["iterations"]
        solver.solve(b, x)
        assert solver.report["iterations"] < first
        assert solver.report["reused_setup"]
        solver.set_values(2 * A.data, keep_preconditioner=True)
        assert residual(2 * A, solver.solve(b), b) <= 1e-8
        solver.set_values(3 * A)
        assert residual(3 * A, solver.solve(b), b) <= 1e-8
        with pytest.raises(strake.InputError, match="pattern"):
            solver.set_values(A @ A)
        M = scipy.sparse.linalg.LinearOperator(
            A.shape, solver.precondition, dtype=float
        )
        assert scipy.sparse.linalg.cg(3 * A, b, M=M, maxiter=20)[1] == 0
    for use in (solver.solve, solver.precondition, solver.set_values):
        with pytest.raises(strake.InputError, match="closed"):
            use(b)


@pytest.mark.parametrize("form", [sp.csr_matrix, sp.coo_matrix])
def test_a_pattern_that_was_sorted_in_place_is_noticed(form):
    A = form(sp.csr_matrix(([1.0, 4.0, 2.0], [1, 0, 1], [0, 2, 3])))
    solver = strake.Solver(A)
    solver.set_values(A)
    A.sum_duplicates()
    for values in (A, A.data):
        with pytest.raises(strake.InputError, match="order has changed"):
            solver.set_values(values)


def test_operators_and_preconditioners():
    A = laplacian(10)
    b = np.ones(100)
    inverse = np.linalg.inv(A.toarray())
    for given in (A, scipy.sparse.linalg.aslinearoperator(A)):
        for M in (inverse, lambda r: inverse @ r):
            solver = strake.Solver(given, preconditioner=M)
            assert residual(A, solver.solve(b), b) <= 1e-8
            assert solver.report["iterations"] <= 2  # One of them estimates the error.


def test_no_unchecked_answer_is_returned():
    A = laplacian(20)
    with pytest.raises(strake.NotConverged, match="iteration_limit") as caught:
        strake.solve(A, A @ np.ones(400), max_iterations=2)
    reached = residual(A, caught.value.x, A @ np.ones(400))
    assert caught.value.report["residual"] == pytest.approx(reached)
    with pytest.raises(strake.NotConverged, match="interrupted"):
        strake.solve(A, np.ones(400), monitor=lambda iteration, _: iteration > 2)


@pytest.mark.parametrize(
    ("A", "b", "options", "cause"),
    [
        ([[1, 0], [0, np.nan]], [1, 1], {}, "row 2, column 2 is NaN"),
        (np.eye(2), [1, np.inf], {}, "right-hand side"),
        (np.eye(2), [1, 1, 1], {}, "b has 3 rows"),
        (np.eye(2), np.ones((2, 1, 1)), {}, "3 dimensions"),
        (np.eye(2), ["a", "b"], {}, "must be numbers"),
        (np.ones(2), [1, 1], {}, "shape"),
        (None, [1, 1], {}, "shape|numbers"),
        (np.eye(2), [1, 1], {"x0": [1]}, "x0 has the shape"),
        (np.eye(2), [1, 1], {"rtoll": 1}, "did you mean 'rtol'"),
        (np.eye(2), [1, 1], {"preconditioner": "amg"}, "no function"),
    ],
)
def test_bad_input_is_named(A, b, options, cause):
    with pytest.raises(strake.InputError, match=cause):
        strake.solve(A, b, **options)


def test_a_callbacks_exception_is_the_cause():
    solver = strake.Solver(laplacian(4))
    with pytest.raises(strake.Error, match="monitor failed") as caught:
        solver.solve(np.ones(16), monitor=lambda *_: 1 / 0)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert residual(laplacian(4), solver.solve(np.ones(16)), np.ones(16)) <= 1e-8


def test_a_small_problem_follows_one_past_the_memory_limit():
    with pytest.raises(strake.Error) as caught:
        strake.solve(laplacian(200), np.ones(40000), memory_limit="1M")
    assert caught.value.code == "out_of_memory"
    np.testing.assert_allclose(
        strake.solve(np.eye(2), [1, 2], memory_limit="1M"), [1, 2]
    )
    strake.free_memory()


ENDLESS = """
import numpy as np, scipy.sparse as sp, strake
A = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(10**6, 10**6))
solver = strake.Solver(A, method="cg", precond="none", max_iterations=10**9)
try:
    print("ready", flush=True)
    solver.solve(np.ones(10**6))
except KeyboardInterrupt:
    print(strake.solve(np.eye(1), [3]))
"""


def test_ctrl_c_ends_a_solve():
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE
    ) as child:
        try:
            assert child.stdout.readline() == b"ready\n"
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=30)[0] == b"[3.]\n"
        finally:
            child.kill()
