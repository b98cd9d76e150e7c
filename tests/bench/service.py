"""Times the resident service: python service.py RANKS [PROBLEM], with strake on the PATH."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import strake


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def added_seconds(client: strake.Client) -> float:
    """Returns the median round trip of a small solve, less the solve's own time."""
    system = client.add("laplace2d:8")
    added = []
    for _ in range(300):
        start = time.perf_counter()
        system.solve(np.ones(64))
        added.append(time.perf_counter() - start - system.report["seconds"]["solve"])
    return float(statistics.median(added))


def idle_shares(launcher: int) -> list[float]:
    """Returns the fraction of a core that each rank uses over five seconds."""
    ranks = Path(f"/proc/{launcher}/task/{launcher}/children").read_text().split()

    def used(pid: str) -> float:
        fields = Path(f"/proc/{pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    before = [used(pid) for pid in ranks]
    time.sleep(5)
    return [(used(pid) - start) / 5 for pid, start in zip(ranks, before, strict=True)]


def main(ranks: str, problem: str = "poisson7:128") -> None:
    launch = ["mpirun", "-n", ranks, "strake"]
    fresh = min(seconds_of([*launch, "solve", problem]) for _ in range(2))
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/s"
        with subprocess.Popen([*launch, "serve", "--socket", path]) as server:
            while not os.path.exists(path) and server.poll() is None:
                time.sleep(0.05)
            client = strake.Client(path)
            command = ["strake", "solve", problem, "--server", path]
            again = statistics.median([seconds_of(command) for _ in range(4)][1:])
            print(
                f"{problem}: fresh {fresh:.3f} s, served {again:.3f} s, {fresh / again:.1f}x"
            )
            print(f"added to a small solve: {1e3 * added_seconds(client):.2f} ms")
            print(
                "idle:", ", ".join(f"{share:.1%}" for share in idle_shares(server.pid))
            )
            client.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
