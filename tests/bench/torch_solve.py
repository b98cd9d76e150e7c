"""Times strake.torch.solve on a GPU: python torch_solve.py [N].

The matrix is poisson7:N. Forward and backward are set against one set-up and two solves
of a Solver on the same arrays through CuPy. Each time is the median of 15.
"""

import statistics
import sys
import time
from collections.abc import Callable

import cupy as cp
import cupyx.scipy.sparse
import scipy.sparse as sp
import strake
import torch
from torch.profiler import ProfilerActivity, profile


def milliseconds_of(*works: Callable[[], object]) -> list[float]:
    """The works take turns, so that a drift of the host's speed affects them alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(17):
        for work, own in zip(works, times, strict=True):
            torch.cuda.synchronize()
            start = time.perf_counter()
            work()
            torch.cuda.synchronize()
            own.append(1e3 * (time.perf_counter() - start))
    return [statistics.median(own[2:]) for own in times]


def main(n: int) -> None:
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n))
    host = sp.csr_matrix(sp.kronsum(sp.kronsum(line, line), line))
    values, columns, offsets = (
        torch.tensor(part, device="cuda")
        for part in (host.data, host.indices, host.indptr)
    )
    b = torch.ones(n**3, dtype=torch.float64, device="cuda")
    matrix = cupyx.scipy.sparse.csr_matrix(
        tuple(map(cp.from_dlpack, (values, columns, offsets)))
    )
    rhs = cp.from_dlpack(b)

    def plain() -> None:
        with strake.Solver(matrix) as solver:
            solver.solve(rhs)
            solver.solve(rhs, trans="T")

    def differentiated() -> None:
        inputs = values.detach().requires_grad_(), b.detach().requires_grad_()
        x = strake.torch.solve((inputs[0], columns, offsets), inputs[1])
        torch.autograd.grad(x, inputs, b)

    own, reference = milliseconds_of(differentiated, plain)
    print(
        f"forward and backward {own:.1f} ms, a set-up and two solves {reference:.1f} ms"
    )
    print(f"ratio {own / reference:.2f}")
    with profile(activities=[ProfilerActivity.CUDA]) as trace:
        differentiated()
    copies = [
        event.device_time for event in trace.events() if "Memcpy DtoH" in event.name
    ]
    print(f"{len(copies)} copies to the host, the longest of {max(copies):.0f} µs")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 128)
