"""Times reading from the page cache: python read_peers.py [PROBLEM or FILE ...].

It writes each matrix to TMPDIR as PETSc binary, Matrix Market and an uncompressed .npz. Strake's
time is the report's seconds.read in a new process, which ends with CSR on the device. SciPy's
readers end on the host. Each is the median of three runs. `strake` must be in PATH.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import scipy.io
import scipy.sparse


def strake_seconds(path: Path) -> float:
    one_step = ["--method", "bicgstab", "--precond", "none", "--max-iterations", "1"]
    command = ["strake", "solve", str(path), "--json", *one_step]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    report = json.loads(done.stdout or "{}")
    if "seconds" not in report:
        sys.exit(done.stderr)
    return report["seconds"]["read"]


def scipy_seconds(path: Path) -> float:
    start = time.perf_counter()
    matrix = (scipy.sparse.load_npz if path.suffix == ".npz" else scipy.io.mmread)(path)
    seconds = time.perf_counter() - start
    del matrix
    return seconds


def show(reader: str, seconds_of: Callable[[Path], float], path: Path) -> float:
    seconds = statistics.median(seconds_of(path) for _ in range(3))
    size = path.stat().st_size / 1e9
    print(
        f"  {path.suffix:7}{size:6.3f} GB  {reader:7}{seconds:7.3f} s {size / seconds:6.2f} GB/s"
    )
    return seconds


def main(inputs: list[str]) -> None:
    for name in inputs:
        print(name)
        with tempfile.TemporaryDirectory() as folder:
            binary, text = Path(folder, "a.petsc"), Path(folder, "a.mtx")
            for path in binary, text:
                command = ["strake", "convert", name, str(path)]
                subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            show("Strake", strake_seconds, binary)
            arrays = Path(folder, "a.npz")
            scipy.sparse.save_npz(
                arrays, scipy.io.mmread(text).tocsr(), compressed=False
            )
            for path in text, arrays:
                own = show("Strake", strake_seconds, path)
                peer = show("SciPy", scipy_seconds, path)
                print(f"  SciPy's time over Strake's: {peer / own:.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["hetero3d:116", "hetero3d:180"])
