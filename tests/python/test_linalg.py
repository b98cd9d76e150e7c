"""strake.linalg, against scipy.sparse.linalg."""

import inspect

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as theirs
from grids import laplacian
from numpy.testing import assert_allclose
from strake import linalg as ours

A, WINDY = laplacian(12), laplacian(12, wind=0.5)
B = np.random.default_rng(0).normal(size=144)
ITERATIVE = ["cg", "bicgstab", "gmres", "minres"]
SINGULAR = sp.csc_array([[1.0, 2.0], [2.0, 4.0]])


@pytest.mark.parametrize("name", [*ITERATIVE, "spsolve", "splu", "factorized", "lsqr"])
def test_the_signature_is_scipys(name):
    def described(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [(each.name, each.kind, each.default) for each in parameters]

    assert described(ours) == described(theirs)


@pytest.mark.parametrize(
    "b", [B, B[:, None], np.c_[B, 1j * B], list(B), sp.csc_array(np.c_[B, B])]
)
@pytest.mark.parametrize("dtype", ["f8", "c16", "i4"])
def test_spsolve_returns_what_scipy_does(b, dtype):
    matrix = (2 * WINDY).astype(dtype).tocsc()
    x, expected = ours.spsolve(matrix, b), theirs.spsolve(matrix, b)
    assert (type(x), x.shape, x.dtype) == (
        type(expected),
        expected.shape,
        expected.dtype,
    )
    assert abs(x - expected).max() < 1e-11


def test_spsolve_warns_of_a_singular_matrix():
    with pytest.warns(theirs.MatrixRankWarning):
        assert np.isnan(ours.spsolve(SINGULAR, np.array([1.0, 0.0]))).all()


@pytest.mark.parametrize("trans", "NTH")
def test_splu_solves_as_superlu_does(trans, direct):
    matrix = (WINDY + 0.3j * sp.eye(144, k=3)).tocsc()
    factors, expected = ours.splu(matrix), theirs.splu(matrix)
    assert factors.shape == expected.shape
    assert_allclose(factors.solve(B, trans), expected.solve(B + 0j, trans), 1e-10)


def test_factorized_solves_many_times(direct):
    solve = ours.factorized(WINDY.tocsc())
    for b in (B, B[::-1]):
        assert_allclose(WINDY @ solve(b), b, 1e-10)


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (lambda module: module.spsolve(A[:5].tocsc(), B[:5]), ValueError),
        (lambda module: module.spsolve(A.tocsc(), B[:5]), ValueError),
        (lambda module: module.splu(A[:5].tocsc()), ValueError),
        (lambda module: module.cg(A, B[:5]), ValueError),
        (lambda module: module.cg(A, B, x0=B[:5]), ValueError),
        (lambda module: module.cg(A, B, atol=-1), ValueError),
        (lambda module: module.gmres(A, B, M=sp.eye(3)), ValueError),
        (lambda module: module.gmres(A, B, callback_type="other"), ValueError),
        (lambda module: module.minres(WINDY, B, check=True), ValueError),
    ],
)
def test_an_error_is_of_scipys_kind(call, kind):
    for module in (theirs, ours):
        with pytest.raises(kind):
            call(module)


@pytest.mark.parametrize("module", [theirs, ours])
def test_an_error_of_the_factors_is_of_scipys_kind(module, direct):
    with pytest.raises(RuntimeError):
        module.splu(SINGULAR)
    with pytest.raises(ValueError):
        module.splu(A.tocsc()).solve(B[:5])


@pytest.mark.parametrize("name", ITERATIVE)
@pytest.mark.parametrize(
    "form", [sp.coo_array, theirs.aslinearoperator, lambda a: a.toarray()]
)
@pytest.mark.parametrize("M", [None, sp.eye(144) / 4])
def test_an_iteration_meets_its_tolerance(name, form, M):
    x, info = getattr(ours, name)(form(A), B[:, None], rtol=1e-10, M=M)
    assert (info, x.shape) == (0, (144,))
    assert_allclose(x, theirs.spsolve(A.tocsc(), B), atol=1e-8)


@pytest.mark.parametrize("name", ITERATIVE)
def test_info_is_the_limit_that_was_reached(name):
    options = {"maxiter": 2, "M": sp.eye(144), "rtol": 1e-14}
    x, info = getattr(ours, name)(A, B, **options)
    assert info == getattr(theirs, name)(A, B, **options)[1] == 2
    assert np.linalg.norm(B - A @ x) < np.linalg.norm(B)


def test_a_callback_gets_the_iterates_that_scipys_does():
    seen = {ours: [], theirs: []}
    for module, iterates in seen.items():
        keep = lambda x, iterates=iterates: iterates.append(x.copy())
        module.cg(A, B, M=sp.eye(144), callback=keep)
    assert_allclose(seen[ours][:20], seen[theirs][:20], atol=1e-11)


def test_gmres_calls_back_with_the_residuals_that_scipys_does():
    seen = {ours: [], theirs: []}
    for module, norms in seen.items():
        module.gmres(
            WINDY, B, M=sp.eye(144), callback=norms.append, callback_type="pr_norm"
        )
    assert_allclose(seen[ours][:15], seen[theirs][:15], 1e-9)


@pytest.mark.parametrize("form", [sp.csr_array, theirs.aslinearoperator])
def test_minres_takes_a_shift(form):
    x, info = ours.minres(form(A), B, shift=0.5, rtol=1e-10)
    assert info == 0
    assert_allclose(A @ x - 0.5 * x, B, atol=1e-8)


@pytest.mark.parametrize("shape", [(40, 25), (25, 40)])
@pytest.mark.parametrize("damp", [0, 0.5])
@pytest.mark.parametrize("form", [sp.csr_array, theirs.aslinearoperator])
def test_lsqr_returns_what_scipy_does(shape, damp, form):
    matrix = form(np.random.default_rng(1).normal(size=shape))
    arguments = (matrix, B[: shape[0]], damp, 1e-11, 1e-11)
    found, expected = ours.lsqr(*arguments), theirs.lsqr(*arguments, iter_lim=999)
    assert (len(found), found[1]) == (len(expected), expected[1])
    for place in (0, 3, 4, 8):
        assert_allclose(found[place], expected[place], atol=1e-8)
