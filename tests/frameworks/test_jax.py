"""strake.jax, on JAX's default device."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import strake
from grids import laplacian
from jax.experimental import sparse
from jax.test_util import check_grads
from numpy.testing import assert_allclose

jax.config.update("jax_enable_x64", True)

A = laplacian(3, wind=0.7)


def system(dtype=float, columns=()):
    values = A.data + 0.1 * jax.random.normal(jax.random.key(0), (A.nnz,), dtype)
    return values, jax.random.normal(jax.random.key(1), (9, *columns), dtype)


def solve(values, b):
    return strake.jax.solve((values, A.indices, A.indptr), b, rtol=1e-13)


def dense(values):
    return jnp.zeros((9, 9), values.dtype).at[A.tocoo().coords].set(values)


def loss_by(solver):
    return lambda values, b: jnp.sum(solver(values, b) ** 2)


def by_dense_solve(values, b):
    return jnp.linalg.solve(dense(values), b)


@pytest.mark.parametrize(("dtype", "columns"), [(float, ()), (complex, (2,))])
@pytest.mark.parametrize("compiled", [False, True])
def test_the_derivatives_pass_check_grads(dtype, columns, compiled):
    function = jax.jit(solve) if compiled else solve
    inputs = system(dtype, columns)
    assert_allclose(function(*inputs), by_dense_solve(*inputs), 1e-11)
    check_grads(function, inputs, order=2 if compiled else 1)


@pytest.mark.parametrize(
    "form",
    [
        lambda whole: whole,
        lambda whole: sparse.BCOO.fromdense(whole, nse=A.nnz + 3),
        lambda whole: sparse.BCSR.fromdense(whole, nse=A.nnz),
    ],
)
def test_a_matrix_of_any_form_gets_the_gradient_of_the_dense_solve(form):
    loss = loss_by(
        lambda values, b: strake.jax.solve(form(dense(values)), b, rtol=1e-13)
    )
    expected = jax.grad(loss_by(by_dense_solve))(*system())
    assert_allclose(jax.jit(jax.grad(loss))(*system()), expected, atol=1e-10)


def test_both_directions_share_one_set_up_which_follows_the_values(set_ups):
    values, b = system()
    gradient = jax.jit(jax.grad(loss_by(solve), (0, 1)))
    for calls, factor in enumerate([1, 3], 1):
        expected = jax.grad(loss_by(by_dense_solve), 1)(factor * values, b)
        assert_allclose(gradient(factor * values, b)[1], expected, 1e-10)
        assert len(set_ups) == calls


def test_it_works_under_vmap_and_scan():
    values, b = system()
    batch = jnp.stack([values * (1 + k) for k in range(6)])
    for wrap in (
        lambda f: jax.vmap(f, (0, None)),
        lambda f: lambda v, b: jax.lax.map(lambda one: f(one, b), v),
    ):
        found, expected = (
            jax.grad(loss_by(wrap(f)))(batch, b) for f in (solve, by_dense_solve)
        )
        assert_allclose(found, expected, atol=1e-10)


def test_single_precision_stays_single():
    values, b = (part.astype("f4") for part in system())
    x = strake.jax.solve((values, A.indices, A.indptr), b)
    assert x.dtype == np.float32
    assert_allclose(x, by_dense_solve(values, b), atol=1e-3)


def test_a_solver_returns_an_array_of_jaxs_for_one():
    b = system()[1]
    with strake.Solver(A) as solver:
        x = solver.solve(b)
    assert x.devices() == b.devices()
    assert_allclose(A @ np.asarray(x), b, atol=1e-7)


def test_bad_input_and_failure_raise():
    values, b = system()
    with pytest.raises(ValueError, match="b has the shape"):
        solve(values, b[:4])
    with pytest.raises(jax.errors.JaxRuntimeError, match="iteration"):
        strake.jax.solve(
            A, b, method="gmres", precond="none", max_iterations=1
        ).block_until_ready()
