"""CuPy's arrays. These tests are skipped without CuPy."""

import numpy as np
import pytest
import scipy.sparse as sp
import strake
from staggered_grids import expect_solution, stokes, yee

cp = pytest.importorskip("cupy")
sparse = pytest.importorskip("cupyx.scipy.sparse")
linalg = pytest.importorskip("cupyx.scipy.sparse.linalg")

A = sp.csr_matrix(sp.diags([-1.0, 8.0, -2.0], [-1, 0, 1], shape=(500, 500)))
EXACT = np.linalg.solve(A.toarray(), np.ones(500))


@pytest.mark.parametrize("form", ["csr", "coo", "csc"])
def test_the_answer_lies_where_b_does(form):
    with strake.Solver(sparse.csr_matrix(A).asformat(form)) as solver:
        np.testing.assert_allclose(
            solver.solve(cp.ones((500, 2)))[:, 1].get(), EXACT, 1e-6
        )
        solver.set_values(sparse.csr_matrix(2 * A).asformat(form))
        np.testing.assert_allclose(solver.solve(np.ones(500)), EXACT / 2, 1e-6)


def test_a_solve_waits_for_the_current_stream():
    with strake.Solver(A) as solver, cp.cuda.Stream(non_blocking=True):
        b = cp.zeros(500)
        busy = cp.ones((4096, 4096))
        for _ in range(5):
            busy = busy @ busy / 4096
        b += busy[0, :500]
        np.testing.assert_allclose(solver.solve(b).get(), EXACT, 1e-6)


def test_callbacks_stay_on_the_gpu():
    def jacobi(r):
        assert isinstance(r, cp.ndarray)
        return r / 8

    operator = linalg.aslinearoperator(sparse.csr_matrix(A))
    with cp.cuda.Stream(non_blocking=True):
        x = strake.solve(operator, cp.ones(500), preconditioner=jacobi)
        np.testing.assert_allclose(x.get(), EXACT, 1e-6)


def test_a_cpu_solver_refuses_gpu_arrays():
    with pytest.raises(strake.InputError, match="need the device cuda"):
        strake.solve(A, cp.ones(500), device="cpu")


def test_doubles_on_the_gpu_reach_a_single_solver_unrounded():
    matrix = sparse.csr_matrix(A / 3)
    with strake.Solver(matrix, precision="single", precond="jacobi") as solver:
        solver.set_values(2 * matrix.data)
        x = solver.solve(cp.ones(500, cp.int64))
        np.testing.assert_allclose(x.get(), 1.5 * EXACT, 1e-3)
        z = solver.precondition(cp.full(500, 1e-60))
        np.testing.assert_allclose(z.get(), 3e-60 / 16, 1e-6)
        with pytest.raises(strake.NotConverged):
            solver.solve(cp.full(500, 1e-60))
        with pytest.raises(strake.InputError, match="row 1 of the right-hand side"):
            solver.solve(cp.full(500, np.nan))


def test_new_values_on_the_gpu_may_have_lost_stored_zeros():
    lower = sp.tril(A, format="csr")
    with strake.Solver(sparse.csr_matrix(A)) as solver:
        solver.set_values(sparse.csr_matrix(lower))
        x = solver.solve(cp.ones(500)).get()
    np.testing.assert_allclose(x, np.linalg.solve(lower.toarray(), np.ones(500)), 1e-6)


def test_a_real_solver_takes_a_complex_b_on_the_gpu():
    with strake.Solver(sparse.csr_matrix(A)) as solver:
        x = solver.solve(cp.full(500, 1 + 2j)).get()
    np.testing.assert_allclose(x, (1 + 2j) * EXACT, 1e-6)


def test_the_preconditioner_is_enqueued_without_a_wait():
    with (
        strake.Solver(A, precond="jacobi") as solver,
        cp.cuda.Stream(non_blocking=True) as stream,
    ):
        r, busy = cp.ones(500), cp.ones((8192, 8192))
        solver.precondition(r)  # The first call may wait, and fills CuPy's pool.
        for _ in range(10):
            busy = busy @ busy / 8192
        r += busy[0, :500]
        z = solver.precondition(r)
        assert not stream.done
        np.testing.assert_allclose(z.get(), 2 / 8)


def test_fields_and_a_schur_matrix_may_lie_on_the_gpu():
    whole, fields = stokes(4)
    parts = {"fields": cp.asarray(fields), "schur_matrix": sparse.eye(16, format="csr")}
    with strake.Solver(sparse.csr_matrix(whole), **parts) as solver:
        expect_solution(whole, solver.solve(cp.ones(48)).get())
        assert solver.report.precond == "fieldsplit"


def test_a_gradient_and_coordinates_may_lie_on_the_gpu():
    whole, gradient, vertices = yee(4)
    parts = {
        "gradient": sparse.csr_matrix(gradient.astype(float)),
        "coordinates": cp.asarray(vertices),
    }
    with strake.Solver(sparse.csr_matrix(whole), **parts) as solver:
        expect_solution(whole, solver.solve(cp.ones(40)).get())
        assert solver.report.precond == "ams"


@pytest.mark.parametrize("name", ["cg", "bicgstab", "gmres", "minres", "lsqr"])
@pytest.mark.parametrize("is_operator", [False, True])
def test_scipys_iterations_take_cupys_matrices(name, is_operator):
    matrix = sparse.csr_matrix(A + A.T)
    given = linalg.aslinearoperator(matrix) if is_operator else matrix
    x = getattr(strake.linalg, name)(given, cp.ones(500))[0]
    assert isinstance(x, cp.ndarray)
    np.testing.assert_allclose((matrix @ x).get(), 1, 1e-3)


def test_scipys_direct_solvers_take_cupys_matrices():
    matrix, b = sparse.csc_matrix(A), cp.ones(500)
    np.testing.assert_allclose(strake.linalg.spsolve(matrix, b).get(), EXACT, 1e-10)
    np.testing.assert_allclose(strake.linalg.splu(matrix).solve(b).get(), EXACT, 1e-10)
