"""A sparse solve that PyTorch can differentiate. docs/drop-in.md is the guide."""

from dataclasses import dataclass
from typing import Any

import torch

from ._borrowed import BorrowedMatrix
from ._borrowed_solver import BorrowedSolver, check_system
from ._dlpack import Borrowed, borrow

__all__ = ["solve"]

_SCALARS = (torch.float32, torch.float64, torch.complex64, torch.complex128)


def _stream_of(tensor: torch.Tensor) -> int | None:
    if not tensor.is_cuda:
        return None
    return int(torch.cuda.current_stream(tensor.device).cuda_stream)


def _borrow(tensor: torch.Tensor) -> Borrowed:
    return borrow(tensor.detach().resolve_conj().resolve_neg().contiguous())


@dataclass
class _SetUp:
    """A pattern, and the solver for the values of the first solve."""

    format: str
    size: int
    rows: torch.Tensor
    columns: torch.Tensor
    keywords: dict[str, Any]
    solver: BorrowedSolver | None = None

    def solve(self, values: torch.Tensor, b: torch.Tensor, op: str) -> torch.Tensor:
        x = torch.zeros(b.shape[::-1], dtype=b.dtype, device=b.device)
        if x.numel() == 0:
            return x.T
        stream = _stream_of(b)
        if self.solver is None:
            shape = (self.size, self.size)
            arrays = (_borrow(self.rows), _borrow(self.columns), _borrow(values))
            matrix = BorrowedMatrix(self.format, shape, *arrays, stream)
            self.solver = BorrowedSolver(matrix, self.keywords)
        self.solver.solve_into(_borrow(b.T), borrow(x), op, stream)
        return x.T

    def row_indices(self) -> torch.Tensor:
        if self.format == "coo":
            return self.rows
        lengths = self.rows.diff()
        return torch.repeat_interleave(lengths, output_size=len(self.columns))


def _rows_at(matrix: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
    """Gathers rows. A single column goes as a vector, which is several times faster."""
    if matrix.shape[1] == 1:
        return matrix.squeeze(1).index_select(0, indices).unsqueeze(1)
    return matrix.index_select(0, indices)


class _Solve(torch.autograd.Function):
    """x = A⁻¹·b, or A⁻ᴴ·b if `op` is "c". Its derivatives are solves again."""

    @staticmethod
    def forward(
        values: torch.Tensor, b: torch.Tensor, set_up: _SetUp, op: str
    ) -> torch.Tensor:
        return set_up.solve(values, b, op)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: torch.Tensor) -> None:
        values, _, ctx.set_up, ctx.op = inputs
        ctx.save_for_backward(values, output)
        ctx.save_for_forward(values, output)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> Any:
        """With λ = A⁻ᴴ·ḡ, the gradient is λ for b, and −λᵢ·conj(xⱼ) for aᵢⱼ."""
        values, x = ctx.saved_tensors
        is_plain = ctx.op == "n"
        adjoint = _solve(values, gradients[0], ctx.set_up, "c" if is_plain else "n")
        if not ctx.needs_input_grad[0]:
            return None, adjoint, None, None
        left, right = (adjoint, x) if is_plain else (x, adjoint)
        terms = _rows_at(-left, ctx.set_up.row_indices())
        terms = terms * _rows_at(right.conj(), ctx.set_up.columns)
        total = terms.squeeze(1) if terms.shape[1] == 1 else terms.sum(1)
        return total, adjoint, None, None

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> torch.Tensor:
        """dx = A⁻¹·(db − dA·x)."""
        values, x = ctx.saved_tensors
        d_values, db = tangents[:2]
        rows, columns = ctx.set_up.row_indices(), ctx.set_up.columns
        if ctx.op != "n":
            rows, columns, d_values = columns, rows, d_values.conj()
        terms = d_values.unsqueeze(1) * _rows_at(x, columns)
        return _solve(values, db.index_add(0, rows, -terms), ctx.set_up, ctx.op)

    @staticmethod
    def vmap(_: Any, axes: Any, *inputs: Any) -> tuple[torch.Tensor, int]:
        """A batch of right-hand sides becomes more columns of one solve."""
        values, b, set_up, op = inputs
        if axes[0] is not None:
            raise NotImplementedError("vmap takes a batch of b, but not of matrices")
        b = b.movedim(axes[1], 2)
        return _solve(values, b.flatten(1), set_up, op).reshape(b.shape), 2


def _solve(
    values: torch.Tensor, b: torch.Tensor, set_up: _SetUp, op: str
) -> torch.Tensor:
    x: torch.Tensor = _Solve.apply(values, b, set_up, op)
    return x


def _entries_of(A: Any, device: torch.device) -> tuple[str, Any, Any, torch.Tensor]:
    """Returns the format, the rows or their offsets, the columns and the values."""
    if isinstance(A, tuple):
        values, columns, offsets = (torch.as_tensor(part, device=device) for part in A)
        return "csr", offsets, columns, values
    if hasattr(A, "tocsr"):
        A = A.tocsr()
        return _entries_of((A.data, A.indices, A.indptr), device)
    if not isinstance(A, torch.Tensor):
        raise TypeError(f"a {type(A).__name__} is no tensor and no sparse matrix")
    if A.device != device:
        raise ValueError(f"the matrix is on {A.device}, but b on {device}")
    if A.layout == torch.sparse_csr:
        return "csr", A.crow_indices(), A.col_indices(), A.values()
    if A.layout == torch.strided:
        # A zero has a gradient too, so each entry is kept.
        rows, columns = torch.ones_like(A, dtype=torch.bool).nonzero().T
        return "coo", rows, columns, A.reshape(-1)
    A = (A if A.is_sparse else A.to_sparse_coo()).coalesce()
    return "coo", A.indices()[0], A.indices()[1], A.values()


@torch.compiler.disable
def solve(A: Any, b: torch.Tensor, **keywords: Any) -> torch.Tensor:
    """Returns x with A·x = b, on the device of b, or raises strake.NotConverged.

    A is a square tensor of any layout, a tuple (values, columns, offsets) in CSR, or
    a constant SciPy matrix. b has one column or many. x is differentiable in b and in
    the stored values of A. The keywords are those of strake.Solver.
    """
    b = torch.as_tensor(b)
    shape = (len(A[2]) - 1,) * 2 if isinstance(A, tuple) else tuple(A.shape)
    check_system(shape, tuple(b.shape), keywords)
    layout, rows, columns, values = _entries_of(A, b.device)
    if values.ndim != 1 or values.shape != columns.shape:
        raise ValueError("the matrix must have one number for each column index")
    dtype = torch.promote_types(values.dtype, b.dtype)
    if not dtype.is_floating_point and not dtype.is_complex:
        dtype = torch.float64
    if dtype not in _SCALARS:
        raise TypeError(f"there is no solver of {dtype}")
    index = torch.promote_types(rows.dtype, columns.dtype)
    if index not in (torch.int32, torch.int64):
        raise TypeError(f"the indices are of type {index}, and must be int32 or int64")
    set_up = _SetUp(layout, shape[0], rows.to(index), columns.to(index), keywords)
    block = b.unsqueeze(1) if b.ndim == 1 else b
    x = _solve(values.to(dtype), block.to(dtype), set_up, "n")
    return x.squeeze(1) if b.ndim == 1 else x
