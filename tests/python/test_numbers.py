"""No number of the caller's is changed or dropped in silence."""

import numpy as np
import pytest
import scipy.sparse as sp
import strake
from scipy.sparse.linalg import LinearOperator

A = sp.csr_matrix([[4.0, 1, 0], [1, 4, 1], [0, 1, 4]])
B = np.array([5.0, 6, 5])
THIRD = np.longdouble(1) / 3
needs_long_double = pytest.mark.skipif(THIRD == 1 / 3, reason="it is double here")


def expect_true_report(solver, matrix, b):
    try:
        x = solver.solve(b)
    except strake.NotConverged as failure:
        x = failure.x
    assert x.dtype == solver.dtype
    residual = np.linalg.norm(b - matrix @ x) / np.linalg.norm(b)
    assert solver.report["residual"] == pytest.approx(residual, abs=1e-7)
    assert solver.report["status"] != "converged" or residual <= 1e-4
    assert residual < 0.9


@pytest.mark.parametrize("unit", [1, 1 + 1j])
@pytest.mark.parametrize("form", [np.array, sp.csr_matrix, sp.coo_matrix])
def test_single_precision_is_judged_on_the_matrix_as_given(unit, form):
    first, second = (unit * np.array([[2, 2], [2, 2 + gap]]) for gap in (11e-7, 13e-7))
    b = np.array([0.0, 3.0])
    with strake.Solver(form(first), precision="single", rtol=1e-4) as solver:
        expect_true_report(solver, first, b)
        solver.set_values(form(second))
        expect_true_report(solver, second, b)


def test_a_matrix_of_floats_takes_new_values_in_double():
    later = np.array([[2, 2], [2, 2 + 11e-7]])
    solver = strake.Solver(sp.csr_matrix(np.float32([[2, 1], [1, 2]])), rtol=1e-4)
    solver.set_values(later.ravel())
    expect_true_report(solver, later, np.array([0.0, 3.0]))


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_an_x_that_single_precision_cannot_hold_has_not_converged(dtype):
    solver = strake.Solver(A.astype(dtype))
    with pytest.raises(strake.NotConverged):
        solver.solve(1e-60 * B)
    with pytest.raises(strake.InputError, match="row 2 of the right-hand side is too"):
        solver.solve([1, 1e60, 1])
    with pytest.raises(strake.InputError, match="row 3 of the initial guess is too"):
        solver.solve(np.float32(B), [0, 0, 1e60])
    np.testing.assert_allclose(solver.solve(B, np.float32(B)), 1, 1e-3)


@pytest.mark.parametrize("unit", [1, 1 + 1j])
def test_a_row_that_underflows_in_single_precision_is_refused(unit):
    with pytest.raises(strake.InputError, match="row 2 are too small"):
        strake.Solver(unit * np.diag([1, 1e-42]), precision="single")


def test_a_preconditioner_in_single_precision_keeps_the_range_of_double():
    solver = strake.Solver(A, precision="single", precond="jacobi")
    r = np.outer(B, [1e-60, 1e60, 0])
    np.testing.assert_allclose(solver.precondition(r), r / 4, 1e-6)


def test_an_operator_in_double_precision_is_judged_in_double():
    operator = LinearOperator((2, 2), lambda x: np.float64(1 + 2e-8) * x, dtype=float)
    with pytest.raises(strake.NotConverged) as caught:
        strake.solve(operator, [1, 1], precision="single", rtol=1e-9)
    assert caught.value.report["residual"] == pytest.approx(2e-8)
    np.testing.assert_allclose(strake.solve(operator, [1, 1], precision="single"), 1)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (np.ma.array(B, mask=[0, 1, 0]), "masked"),
        (np.array([1, 2**53 + 1, 1]), "9007199254740993"),
        (np.array([1, 2**64 - 1, 1], np.uint64), "18446744073709551615"),
        ([0.5, 2**60 + 1, 1], "1152921504606846977"),
        ([1, 10**30, 1], "object"),
        pytest.param(np.full(3, THIRD), "0.3333", marks=needs_long_double),
        pytest.param(np.longdouble(1e-300) ** 2 * B, "cannot", marks=needs_long_double),
    ],
)
def test_what_a_solver_cannot_hold_is_refused(bad, cause):
    solver = strake.Solver(sp.eye(3, format="csr"))
    uses = (solver.solve, solver.set_values, solver.precondition)
    for use in (*uses, lambda x0: solver.solve(B, x0)):
        with pytest.raises(strake.InputError, match=cause):
            use(bad)
    with pytest.raises(strake.InputError, match=cause):
        strake.Solver([bad] * 3, dtype=float)


def test_a_real_solver_refuses_complex_values_other_than_b():
    solver = strake.Solver(sp.eye(3, format="csr"))
    for use in (solver.set_values, solver.precondition, lambda x0: solver.solve(B, x0)):
        with pytest.raises(strake.InputError, match="complex"):
            use(1j * B)


def test_wider_types_are_taken_where_nothing_is_lost():
    for b in (np.ma.array(B), np.longdouble(B), np.int64(B)):
        np.testing.assert_allclose(strake.solve(A.astype(np.longdouble), b), 1, 1e-7)
    np.testing.assert_allclose(strake.solve([[2**60]], [2**61]), 2)


@needs_long_double
def test_there_is_no_solver_in_long_double():
    with pytest.raises(strake.InputError, match="no solver of"):
        strake.Solver(A, dtype=np.longdouble)


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_nan_and_infinity_are_refused_with_their_row(precision, value, word):
    solver = strake.Solver(A, precision=precision)
    bad = np.array([1, value, 1])
    for cause, use in [
        ("row 2 of the right-hand side", lambda: solver.solve(bad)),
        ("row 2, column 2 of the right-hand side", lambda: solver.solve(np.c_[B, bad])),
        ("row 2 of the initial guess", lambda: solver.solve(0 * B, bad)),
        ("row 3, column 3", lambda: solver.set_values([*A.data[:-1], value])),
    ]:
        with pytest.raises(strake.InputError, match=f"{cause} is {word}"):
            use()
    np.testing.assert_allclose(solver.solve(B), 1, 1e-3)


@pytest.mark.parametrize(("form", "name"), [("csr", "indices"), ("coo", "col")])
def test_a_pattern_that_was_changed_in_place_is_refused(form, name):
    matrix = sp.csr_matrix(np.diag([1.0, 2, 3])).asformat(form)
    matrix.sum_duplicates()
    solver = strake.Solver(matrix)
    getattr(matrix, name)[:] = [2, 0, 1]
    for values in (matrix, matrix.data):
        with pytest.raises(strake.InputError, match="pattern"):
            solver.set_values(values)
