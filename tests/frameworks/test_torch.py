"""strake.torch, on the CPU and on a GPU if there is one."""

import numpy as np
import pytest
import strake
import torch
from grids import laplacian
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

A = laplacian(3, wind=0.7)
DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]

pytestmark = [
    pytest.mark.parametrize("device", DEVICES),
    pytest.mark.filterwarnings("ignore:Sparse"),
]


def system(device, dtype=torch.float64, columns=()):
    torch.manual_seed(0)
    values = torch.tensor(A.data).to(dtype) + 0.1 * torch.randn(A.nnz, dtype=dtype)
    b = torch.randn(9, *columns, dtype=dtype)
    return values.to(device).requires_grad_(), b.to(device).requires_grad_()


def solve(values, b):
    return strake.torch.solve((values, A.indices, A.indptr), b, rtol=1e-13)


def dense(values):
    places = tuple(
        torch.tensor(axis, device=values.device).long() for axis in A.tocoo().coords
    )
    return values.new_zeros(9, 9).index_put(places, values)


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize("columns", [(), (2,)])
def test_the_derivatives_pass_gradcheck(device, dtype, columns):
    inputs = system(device, dtype, columns)
    assert_close(solve(*inputs), torch.linalg.solve(dense(inputs[0]), inputs[1]))
    # Sums by atomic additions differ from run to run on a GPU.
    options = {"fast_mode": True, "nondet_tol": 1e-12}
    assert gradcheck(solve, inputs, check_forward_ad=True, **options)
    assert gradgradcheck(solve, inputs, **options)


@pytest.mark.parametrize("layout", [torch.sparse_csr, torch.sparse_coo, torch.strided])
def test_a_matrix_of_any_layout_gets_the_gradient_of_the_dense_solve(device, layout):
    values, b = system(device)
    whole = dense(values.detach()).requires_grad_()
    torch.linalg.solve(whole, b).square().sum().backward()
    is_dense = layout == torch.strided
    matrix = whole.detach() if is_dense else whole.detach().to_sparse(layout=layout)
    strake.torch.solve(matrix.requires_grad_(), b, rtol=1e-13).square().sum().backward()
    assert_close(
        matrix.grad.to_dense(), whole.grad if is_dense else whole.grad * (whole != 0)
    )


def test_single_precision_stays_single(device):
    values, b = system(device, torch.float32)
    x = strake.torch.solve((values, A.indices, A.indptr), b)
    assert_close(x, torch.linalg.solve(dense(values), b), atol=1e-3, rtol=0)


def test_both_directions_share_one_set_up(device, set_ups):
    solve(*system(device)).sum().backward()
    assert len(set_ups) == 1


def test_it_works_under_compile_and_vmap(device):
    values, b = system(device, columns=(3,))

    def loss(values, b):
        return solve(2 * values, b).square().sum()

    expected = torch.autograd.grad(loss(values, b), (values, b))
    compiled = torch.compile(loss, backend="aot_eager")
    assert_close(torch.autograd.grad(compiled(values, b), (values, b)), expected)
    batched = torch.vmap(lambda column: solve(values, column), in_dims=1, out_dims=1)
    assert_close(batched(b), solve(values, b))


def test_a_solver_returns_a_tensor_for_a_tensor(device):
    b = system(device)[1].detach()
    with strake.Solver(A) as solver:
        x = solver.solve(b)
    assert x.device == b.device
    np.testing.assert_allclose(A @ x.cpu().numpy(), b.cpu().numpy(), atol=1e-7)


def test_bad_input_and_failure_raise(device):
    values, b = system(device)
    with pytest.raises(ValueError, match="b has the shape"):
        solve(values, b[:4])
    with pytest.raises(strake.InputError, match="is NaN"):
        solve(values * torch.nan, b)
    with pytest.raises(strake.NotConverged):
        strake.torch.solve(A, b, method="gmres", precond="none", max_iterations=1)
