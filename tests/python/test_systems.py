"""Inner solvers, per-solve options and the parts of a system, against dense solves."""

import numpy as np
import pytest
import scipy.sparse as sp
import strake
from scipy.sparse.linalg import LinearOperator, aslinearoperator


def tridiagonal(below, diagonal, above, n=30):
    return sp.csr_matrix(sp.diags([below, diagonal, above], [-1, 0, 1], shape=(n, n)))


def neumann(n=30):
    matrix = tridiagonal(-1.0, 2.0, -1.0, n)
    matrix[0, 0] = matrix[n - 1, n - 1] = 1
    return matrix


def residual(A, x, b):
    return np.linalg.norm(b - A @ x) / np.linalg.norm(b)


def nodes_of(plan):
    yield plan["role"], plan["name"]
    for part in plan["parts"]:
        yield from nodes_of(part)


def expect_solves(A, x, b):
    np.testing.assert_allclose(x, np.linalg.solve(A.toarray(), b), 1e-5, 1e-6)


A = tridiagonal(-1.0, 4.0, -2.0)
Z = tridiagonal(-1 + 1j, 5 + 1j, -2.0)
B = np.linspace(1, 2, 30)
LAPLACIAN = sp.csr_matrix(sp.kronsum(*2 * [tridiagonal(-1.0, 2.0, -1.0, 16)]))
ONES = np.ones(256)


@pytest.mark.parametrize(
    "options", [{"subdomain": {"precond": "ilu"}}, {"subdomain.precond": "ilu"}]
)
def test_an_inner_option_reaches_the_plan(options):
    solver = strake.Solver(A, **options)
    expect_solves(A, solver.solve(B), B)
    assert solver.report["options"]["subdomain.precond"] == "ilu"
    assert "subdomain" in dict(nodes_of(solver.report.plan))


def test_a_reports_options_reproduce_its_plan():
    first = strake.Solver(A, subdomain={"precond": "ilu", "fill_level": 1})
    first.solve(B)
    second = strake.Solver(A, **first.report["options"])
    second.solve(B)
    assert list(nodes_of(second.report.plan)) == list(nodes_of(first.report.plan))


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"corse": {"precond": "direct"}}, "coarse"),
        ({"coarse": {"precond": "ilu"}, "coarse.precond": "ic"}, "given twice"),
        ({"nullspace": "konstant"}, "constant"),
        ({"nullspace": np.ones(7)}, "7 rows"),
        ({"precond_matrix": sp.eye(7)}, "precond_matrix has the shape"),
        ({"precond_matrix": aslinearoperator(A)}, "must have entries"),
        ({"precond_matrix": A, "preconditioner": lambda r: r}, "cannot go with"),
        ({"trans": "X"}, "trans must be"),
    ],
)
def test_a_bad_keyword_is_refused_with_its_cause(keywords, cause):
    with pytest.raises(strake.InputError, match=cause):
        strake.solve(A, B, **keywords)


@pytest.mark.parametrize("loose", [{"rtol": 1e-2}, {"atol": 1.0}])
def test_a_loose_tolerance_saves_iterations_without_a_new_set_up(loose):
    solver = strake.Solver(LAPLACIAN, method="cg", precond="jacobi")
    solver.solve(ONES)
    strict = solver.report.iterations
    solver.solve(ONES, **loose)
    assert solver.report.iterations < strict
    assert solver.report.reused_setup


def test_an_iteration_limit_holds_for_one_solve_only():
    solver = strake.Solver(LAPLACIAN, method="cg", precond="jacobi")
    with pytest.raises(strake.NotConverged, match="iteration_limit"):
        solver.solve(ONES, max_iterations=2)
    expect_solves(LAPLACIAN, solver.solve(ONES), ONES)


def test_a_monitor_stops_the_first_set_up():
    """The factors of a random matrix are nearly dense, and take very long."""
    n = 10000
    places = (
        np.repeat(np.arange(n), 5),
        np.random.default_rng(1).integers(n, size=5 * n),
    )
    scattered = sp.coo_matrix((np.ones(5 * n), places), (n, n)) + 6 * sp.eye(n)
    plan = {"precond": "ilut", "drop_tolerance": 0, "fill_limit": 1000}
    with pytest.raises(strake.NotConverged, match="the set-up was stopped"):
        strake.solve(scattered, np.ones(n), monitor=lambda *_: True, **plan)


def test_a_time_limit_ends_one_solve():
    solver = strake.Solver(LAPLACIAN, method="cg", precond="jacobi", batch=1)
    with pytest.raises(strake.NotConverged, match="time_limit"):
        solver.solve(ONES, time_limit=1e-9)


@pytest.mark.parametrize("form", [sp.csr_matrix, aslinearoperator])
@pytest.mark.parametrize(("trans", "matrix"), [("N", Z), ("T", Z.T), ("H", Z.conj().T)])
def test_trans_solves_with_the_transpose_or_the_adjoint(form, trans, matrix):
    expect_solves(matrix, strake.Solver(form(Z)).solve(B, trans=trans), B)


def test_the_option_op_is_the_default_of_trans():
    solver = strake.Solver(A, op="t")
    expect_solves(A.T, solver.solve(B), B)
    expect_solves(A, solver.solve(B, trans="N"), B)


def test_a_transposed_rectangular_solve_swaps_the_lengths():
    wide = A[:10]
    expected = np.linalg.lstsq(wide.T.toarray(), B, rcond=None)[0]
    np.testing.assert_allclose(strake.solve(wide, B, trans="T"), expected, atol=1e-6)


def test_a_transposed_solve_uses_the_adjoint_of_a_given_preconditioner():
    solver = strake.Solver(A, preconditioner=np.linalg.inv(A.toarray()))
    expect_solves(A.T, solver.solve(B, trans="T"), B)
    assert solver.report.iterations <= 2


def test_an_operator_without_rmatvec_refuses_a_transposed_solve():
    solver = strake.Solver(LinearOperator(A.shape, lambda x: A @ x, dtype=float))
    with pytest.raises(strake.InputError, match="adjoint"):
        solver.solve(B, trans="T")


@pytest.mark.parametrize("nullspace", ["constant", np.ones(30)])
def test_null_vectors_give_the_pseudoinverses_solution(nullspace):
    solver = strake.Solver(neumann(), nullspace=nullspace)
    expected = np.linalg.pinv(neumann().toarray(), 1e-10) @ B
    np.testing.assert_allclose(solver.solve(B), expected, atol=1e-3)
    share = B.sum() / np.sqrt(30) / np.linalg.norm(B)
    assert solver.report.projection == pytest.approx(share)


@pytest.mark.parametrize("form", [sp.csr_matrix, aslinearoperator])
def test_the_preconditioner_is_built_from_precond_matrix(form):
    solver = strake.Solver(form(A), precond_matrix=8 * sp.eye(30), precond="jacobi")
    np.testing.assert_allclose(solver.precondition(B), B / 8)
    expect_solves(A, solver.solve(B), B)


def test_the_preconditioner_follows_new_values_of_precond_matrix():
    solver = strake.Solver(A, precond_matrix=8 * sp.eye(30), precond="jacobi")
    solver.set_precond_values(2 * sp.eye(30))
    np.testing.assert_allclose(solver.precondition(B), B / 2)


def test_new_precond_values_need_a_precond_matrix():
    with pytest.raises(strake.InputError, match="without a precond_matrix"):
        strake.Solver(A).set_precond_values(A)


@pytest.mark.parametrize("first", ["csr", "coo", "csc"])
@pytest.mark.parametrize("later", ["csr", "coo"])
def test_new_values_may_have_lost_stored_zeros(first, later):
    solver = strake.Solver(A.asformat(first))
    lower = sp.tril(A, format=later)
    solver.set_values(lower)
    expect_solves(lower, solver.solve(B), B)
    solver.set_values(A)
    expect_solves(A, solver.solve(B), B)


def test_duplicates_are_summed_in_a_smaller_pattern():
    first = sp.coo_matrix(([1.0, 1, 1, 1], ([0, 1, 0, 0], [0, 1, 1, 0])))
    solver = strake.Solver(first)
    solver.set_values(sp.coo_matrix(([3.0, 5, 2], ([0, 0, 1], [0, 0, 1]))))
    np.testing.assert_allclose(solver.solve([8, 8]), [1, 4])


def test_a_new_entry_is_refused_with_its_place():
    with pytest.raises(strake.InputError, match="new entry in row 1, column 2"):
        strake.Solver(sp.tril(A)).set_values(sp.triu(A))


@pytest.mark.parametrize("b", [B + 1j * B[::-1], 1j * B, np.c_[B + 2j, 1j * B]])
def test_a_real_solver_takes_a_complex_b(b):
    solver = strake.Solver(A)
    expect_solves(A, solver.solve(b), b)
    assert solver.report.columns == b.size // 30


def test_the_residual_is_that_of_the_complex_b():
    b = ONES + 1e-3j * np.random.default_rng(1).standard_normal(256)
    solver = strake.Solver(LAPLACIAN, method="cg", precond="jacobi")
    x = solver.solve(b, atol=1e-2)
    assert solver.report.residual == pytest.approx(residual(LAPLACIAN, x, b))


@pytest.mark.parametrize("atol", [1.0, 0.3, 0.1, 0.03])
def test_both_parts_of_a_complex_b_meet_atol_together(atol):
    b = (1 + 1j) * ONES
    x = strake.Solver(LAPLACIAN, method="cg", precond="jacobi").solve(b, atol=atol)
    assert np.linalg.norm(b - LAPLACIAN @ x) <= atol


def test_the_projection_is_that_of_the_complex_b():
    b = B + 3j * (B - B.mean())
    solver = strake.Solver(neumann(), nullspace="constant")
    solver.solve(b)
    share = abs(b.sum()) / np.sqrt(30) / np.linalg.norm(b)
    assert solver.report.projection == pytest.approx(share)
