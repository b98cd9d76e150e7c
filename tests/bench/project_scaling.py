"""Computes the projection of docs/scaling.md: python project_scaling.py COUNTS.json.

COUNTS.json is `strake-bench scale poisson7:N --json` on the most ranks at hand.
"""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path

# The time on one H100 is a linear fit through poisson7:64 and poisson7:256.
STEP = (0.09e-3, 0.213e-9)
SET_UP = (5.1e-3, 4.48e-9)
ITERATIONS = 14
GPUS_IN_NODE = 8


@dataclass(frozen=True)
class Link:
    bytes_per_second: float
    latency: float  # Of one exchange, or of one stage of a sum.


NVLINK = Link(450e9, 5e-6)
INFINIBAND = Link(50e9, 10e-6)


def seconds(counts: dict[str, float], side: float, gpus: int, in_boxes: bool) -> float:
    """Returns the time of set-up plus solve, assuming no overlap."""
    rows = side**3 / gpus
    work = SET_UP[0] + SET_UP[1] * rows + ITERATIONS * (STEP[0] + STEP[1] * rows)
    if gpus == 1:
        return work
    link = NVLINK if gpus <= GPUS_IN_NODE else INFINIBAND
    halo = 2 * side**2
    if in_boxes:
        halo = min(halo, 6 * rows ** (2 / 3))
    measured_halo = 2 * counts["rows"] ** (2 / 3)

    def total(what: str) -> float:
        return counts[f"setup_{what}"] + ITERATIONS * counts[f"step_{what}"]

    exchanges = total("messages") / 2  # Each goes to both neighbours at once.
    waits = link.latency * (exchanges + total("collectives") * math.log2(gpus) / 2)
    return float(
        work + waits + total("bytes") * halo / measured_halo / link.bytes_per_second
    )


def main(path: str) -> None:
    counts = json.loads(Path(path).read_text())["rows"][0]
    print("| GPUs | Weak, slices | Weak, boxes | Strong, slices | Strong, boxes |")
    print("|---|---|---|---|---|")
    for gpus in (1, 8, 64, 512):
        cells = []
        for side, alone in ((256 * gpus ** (1 / 3), 256), (512, 512)):
            for in_boxes in (False, True):
                time = seconds(counts, side, gpus, in_boxes)
                ideal = seconds(counts, alone, 1, False) * (side / alone) ** 3 / gpus
                cells.append(f"{1e3 * time:,.0f} ms, {ideal / time:.0%}")
        print(f"| {gpus} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(sys.argv[1])
