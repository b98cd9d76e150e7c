"""The Python package under mpiexec."""

import signal
import time

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
import strake
from mpi4py import MPI
from staggered_grids import expect_solution, stokes, yee

comm = MPI.COMM_WORLD
A = sp.csr_matrix(sp.diags([-1.0, 8.0, -2.0], [-1, 0, 1], shape=(12, 12)))
EXACT = np.linalg.solve(A.toarray(), np.ones(12))
STARTS = [
    0,
    0,
    *np.linspace(0, 12, comm.size).astype(int)[1:],
]  # The first has no rows.
OWN = slice(STARTS[comm.rank], STARTS[comm.rank + 1])
B = np.ones(12)[OWN]
IS_LAST = comm.rank == comm.size - 1


def test_each_rank_gives_its_rows_and_gets_its_part_of_x():
    np.testing.assert_allclose(strake.solve(A[OWN], B, comm=comm), EXACT[OWN])
    x = strake.solve(A[OWN], B * 1j if len(B) else [], comm=comm)
    np.testing.assert_allclose(x, 1j * EXACT[OWN])


def test_an_mpi4py_of_another_mpi_is_refused(monkeypatch):
    other = "MPICH 4" if "Open MPI" in MPI.Get_library_version() else "Open MPI v5"
    monkeypatch.setattr(MPI, "Get_library_version", lambda: f"{other}, and more")
    with pytest.raises(strake.Error, match=f"mpi4py uses {other}, but Strake") as found:
        strake.solve(A[OWN], B, comm=comm)
    assert found.value.code == "unavailable"


def test_entries_for_any_row_are_summed():
    share = (A / comm.size).tocoo()
    with strake.Solver(share, comm=comm, local_rows=len(B)) as solver:
        solver.set_values(2 * share.data)
        np.testing.assert_allclose(solver.solve(B), EXACT[OWN] / 2)
        assert solver.report["ranks"] == comm.size


def test_an_operator_gets_its_own_rows_of_x():
    def product(x):
        return A[OWN] @ np.concatenate(comm.allgather(x))

    operator = scipy.sparse.linalg.LinearOperator((len(B), 12), product, dtype=float)
    np.testing.assert_allclose(strake.solve(operator, B, comm=comm), EXACT[OWN])


def test_least_squares_splits_x_evenly():
    tall = A[:, :5]
    x = np.concatenate(comm.allgather(strake.solve(tall[OWN], B, comm=comm)))
    expected = np.linalg.lstsq(tall.toarray(), np.ones(12), rcond=None)[0]
    np.testing.assert_allclose(x, expected, atol=1e-7)


def test_one_ranks_failure_is_everyones():
    def expect(cause, call):
        with pytest.raises(strake.Error, match=cause) as caught:
            call()
        assert len(set(comm.allgather(str(caught.value)))) == 1

    own = A[OWN]
    with strake.Solver(own, comm=comm) as solver:
        expect("3 dimensions", lambda: solver.solve(B[:, None, None] if IS_LAST else B))
        expect(
            "monitor", lambda: solver.solve(B, monitor=lambda *_: 1 / (not IS_LAST) < 0)
        )
        expect("NaN", lambda: solver.set_values(own.data * (np.nan if IS_LAST else 1)))
        expect("disagree", lambda: strake.Solver(own, comm=comm, rtol=comm.rank))
        expect(
            "no option",
            lambda: strake.Solver(own, comm=comm, **({"x": 1} if IS_LAST else {})),
        )
        np.testing.assert_allclose(solver.solve(B), EXACT[OWN])


def test_ranks_may_give_different_precisions_to_a_single_solver():
    dtype = np.float64 if IS_LAST else np.float32
    own = A[OWN].astype(dtype)
    with strake.Solver(own, comm=comm, precision="single", precond="jacobi") as solver:
        solver.set_values(2 * own.data)
        np.testing.assert_allclose(solver.solve(B.astype(dtype)), EXACT[OWN] / 2, 1e-3)
        np.testing.assert_allclose(solver.precondition(B.astype(dtype)), B / 16)


def test_one_ranks_monitor_cannot_close_or_enter_the_solver():
    with strake.Solver(A[OWN], comm=comm) as solver:
        for misuse in (lambda *_: solver.close(), lambda *_: solver.solve(B)):
            with pytest.raises(strake.Error, match="monitor failed"):
                solver.solve(B, monitor=misuse if IS_LAST else None)
        np.testing.assert_allclose(solver.solve(B), EXACT[OWN])


def test_ctrl_c_on_one_rank_ends_the_set_up_on_all():
    def identity(r):
        """The set-up tests its symmetry, and it lasts until a look is due."""
        if IS_LAST:
            signal.raise_signal(signal.SIGINT)
        time.sleep(0.125)
        return r

    # A process that a script starts in the background ignores SIGINT.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            strake.Solver((A + A.T)[OWN], comm=comm, preconditioner=identity)
    finally:
        signal.signal(signal.SIGINT, usual)
    np.testing.assert_allclose(strake.solve(A[OWN], B, comm=comm), EXACT[OWN])


def test_a_transposed_solve_shares_the_set_up():
    with strake.Solver(A[OWN], comm=comm) as solver:
        x = solver.solve(B, trans="T", rtol=1e-10)
    np.testing.assert_allclose(x, np.linalg.solve(A.T.toarray(), np.ones(12))[OWN])


def test_a_real_solver_takes_a_b_that_is_complex_on_one_rank():
    b = np.ones(12, complex)
    b[-1] = 1j
    with strake.Solver(A[OWN], comm=comm) as solver:
        x = solver.solve(b[OWN] if IS_LAST else B)
    np.testing.assert_allclose(x, np.linalg.solve(A.toarray(), b)[OWN], atol=1e-7)


def test_one_rank_may_lose_stored_zeros():
    later = A.tolil()
    later[11, 10] = 0
    with strake.Solver(A[OWN], comm=comm) as solver:
        solver.set_values(later.tocsr()[OWN])
        x = solver.solve(B)
    np.testing.assert_allclose(
        x, np.linalg.solve(later.toarray(), np.ones(12))[OWN], 1e-6
    )


def test_each_rank_gives_its_rows_of_precond_matrix():
    own = sp.diags(np.arange(1.0, 13)).tocsr()[OWN]
    with strake.Solver(
        A[OWN], comm=comm, precond_matrix=own, precond="jacobi"
    ) as solver:
        np.testing.assert_allclose(solver.precondition(B), 1 / np.arange(1, 13)[OWN])


def test_one_ranks_bad_tolerance_is_everyones_error():
    with (
        strake.Solver(A[OWN], comm=comm) as solver,
        pytest.raises(strake.InputError, match="rtol must be"),
    ):
        solver.solve(B, rtol=-1 if IS_LAST else 1e-6)


def even_rows(count):
    return slice(count * comm.rank // comm.size, count * (comm.rank + 1) // comm.size)


def test_one_rank_may_give_the_whole_schur_matrix():
    whole, fields = stokes(4)
    own = even_rows(48)
    mass = sp.eye(16, format="csr")[: 16 if IS_LAST else 0]
    with strake.Solver(
        whole[own], comm=comm, fields=fields[own], schur_matrix=mass
    ) as solver:
        expect_solution(whole, solver.solve(np.ones(48)[own]), own)
        assert solver.report.precond == "fieldsplit"


def test_the_entries_of_a_schur_matrix_are_summed_as_those_of_a_are():
    whole, _ = stokes(4)
    own = even_rows(48)
    b = np.ones(48)[own]
    share, mass = ((matrix / comm.size).tocoo() for matrix in (whole, sp.eye(16)))
    with strake.Solver(
        share, comm=comm, local_rows=len(b), schur_matrix=mass
    ) as solver:
        expect_solution(whole, solver.solve(b), own)
        assert solver.report.precond == "fieldsplit"


def test_the_gradient_and_the_coordinates_may_lie_on_different_ranks():
    whole, gradient, vertices = yee(4)
    own = even_rows(40)
    parts = {
        "gradient": gradient[: 40 if IS_LAST else 0],
        "coordinates": vertices[: 25 if comm.rank == 0 else 0],
    }
    with strake.Solver(whole[own], comm=comm, **parts) as solver:
        expect_solution(whole, solver.solve(np.ones(40)[own]), own)
        assert solver.report.precond == "ams"


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (lambda own: [*own[:-1], 0.5], "row 48 of fields"),
        (lambda own: None, "None on some ranks"),
        (lambda own: own[1:], None),
    ],
)
def test_one_ranks_bad_fields_are_everyones_error(last, cause):
    whole, fields = stokes(4)
    own = even_rows(48)
    given = last(fields[own]) if IS_LAST else fields[own]
    with pytest.raises(strake.InputError, match=cause) as caught:
        strake.Solver(whole[own], comm=comm, fields=given)
    assert len(set(comm.allgather(str(caught.value)))) == 1


def test_every_rank_learns_the_whole_structure():
    own = stokes(4)[0][even_rows(48)]
    assert strake.find_structure(own, comm=comm)["constraints"] == 16
