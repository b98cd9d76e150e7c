"""Computes the projection of docs/scaling.md: python project_scaling.py.

scaling_counts.json has the measurements that it rests on. Each problem's counts are those of
`strake-bench scale --partition rows --json` on 32 ranks.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

GPUS_IN_NODE = 8
WEAK_SIDE = 256
STRONG_SIDE = 512

Layout = Literal["slices", "moved", "boxes"]


@dataclass(frozen=True)
class Link:
    bytes_per_second: float
    latency: float  # Of one exchange, or of one stage of a sum.

    def seconds(
        self, gpus: int, exchanges: float, collectives: float, size: float
    ) -> float:
        waits = exchanges + collectives * math.log2(gpus) / 2
        return self.latency * waits + size / self.bytes_per_second


NVLINK = Link(450e9, 5e-6)
INFINIBAND = Link(50e9, 10e-6)


@dataclass(frozen=True)
class Problem:
    """Each list is a time on one H100: the seconds for no rows, and those for each row."""

    set_up: list[float]
    step: list[float]
    iterations: int
    counts: dict[str, float]
    extra_kernels: list[float] | None = None  # What a rank runs only beside others.
    moving_kernels: list[float] | None = None

    def total(self, what: str) -> float:
        counts = self.counts
        return counts[f"setup_{what}"] + self.iterations * counts[f"step_{what}"]


def on_line(line: list[float] | None, rows: float) -> float:
    return line[0] + line[1] * rows if line else 0.0


def moving_seconds(
    problem: Problem, link: Link, gpus: int, rows: float, old_halo: float
) -> float:
    """Returns the time of a repartitioning, if every row leaves its GPU."""
    # A row has 7 values with their columns, and its length. Its b goes there, and its x back.
    row_bytes = 7 * 12 + 4 + 2 * 8
    # The old halo carries one product for the inspection, and the rows' new numbers.
    size = row_bytes * rows + 2 * 8 * old_halo
    exchanges = 2 * 13  # Each follows a handshake.
    collectives = problem.counts["moving_collectives"]
    return on_line(problem.moving_kernels, rows) + link.seconds(
        gpus, exchanges, collectives, size
    )


def seconds(problem: Problem, side: float, gpus: int, layout: Layout) -> float:
    """Returns the time of set-up plus solve for side³ rows, assuming no overlap."""
    rows = side**3 / gpus
    work = on_line(problem.set_up, rows)
    work += problem.iterations * on_line(problem.step, rows)
    if gpus == 1:
        return work
    work += on_line(problem.extra_kernels, rows)
    link = NVLINK if gpus <= GPUS_IN_NODE else INFINIBAND
    halo = slice_halo = 2 * side**2
    box_halo = min(halo, 6 * rows ** (2 / 3))
    # This is the rule of dist/partition/repayment.hpp, for one solve on a 7-point grid.
    moves = layout == "moved" and slice_halo - box_halo > max(rows / 8, box_halo)
    if moves:
        work += moving_seconds(problem, link, gpus, rows, slice_halo)
    if moves or layout == "boxes":
        halo = box_halo
    measured_halo = 2 * problem.counts["rows"] ** (2 / 3)
    exchanges = problem.total("messages") / 2  # Each goes to both neighbours at once.
    size = problem.total("bytes") * halo / measured_halo
    return work + link.seconds(gpus, exchanges, problem.total("collectives"), size)


def cell(problem: Problem, gpus: int, layout: Layout, is_weak: bool) -> str:
    alone = WEAK_SIDE if is_weak else STRONG_SIDE
    side = alone * gpus ** (1 / 3) if is_weak else alone
    time = seconds(problem, side, gpus, layout)
    ideal = seconds(problem, alone, 1, "slices") / (1 if is_weak else gpus)
    return f"{1e3 * time:,.0f} ms, {ideal / time:.0%}"


def main() -> None:
    measured = json.loads(Path(__file__).with_name("scaling_counts.json").read_text())
    fixed = "poisson7, fixed times"
    cases: list[tuple[str, str, Layout, bool]] = [
        ("Reference, planes", fixed, "moved", True),
        ("Reference, planes with `--partition rows`", fixed, "slices", True),
        ("Reference, cubes", fixed, "boxes", True),
        ("Poisson, planes", "poisson7", "moved", True),
        ("Poisson, cubes", "poisson7", "boxes", True),
        ("Poisson, planes, strong", "poisson7", "moved", False),
        ("Poisson, cubes, strong", "poisson7", "boxes", False),
        ("Stokes, planes with `--partition rows`", "stokes3d", "slices", True),
        ("Stokes, cubes", "stokes3d", "boxes", True),
        ("Maxwell, planes", "curlcurl3d", "slices", True),
        ("Maxwell, cubes", "curlcurl3d", "boxes", True),
    ]
    print("| GPUs | 1 | 8 | 64 | 512 |\n|---|---|---|---|---|")
    for title, name, layout, is_weak in cases:
        problem = Problem(**measured[name])
        cells = [cell(problem, gpus, layout, is_weak) for gpus in (1, 8, 64, 512)]
        print(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
