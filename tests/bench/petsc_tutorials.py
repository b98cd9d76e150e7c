"""Times PETSc's tutorials with the plug-in and with gamg: petsc_tutorials.py [RANKS].

Each time is PETSc's own count for the set-up and the solve, the best of three runs.
"""

import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

from petsc_programs import compiled, output_of

SOURCES = Path("/usr/share/petsc/3.18/share/petsc/examples/src/ksp/ksp/tutorials")
PROBLEMS = {"ex45": "-da_grid_x 80 -da_grid_y 80 -da_grid_z 80", "ex56": "-ne 54"}
WAYS = [
    "-pc_type gamg",
    "-pc_type gamg -ksp_type cg",
    "-ksp_type strake",
    "-pc_type strake",
]
USUAL = "-ksp_rtol 1e-8 -ksp_converged_reason -log_view"


def seconds_in(log: str) -> float:
    """A tutorial that calls KSPSetUp itself does so in a stage of its own."""
    total = 0.0
    for stage in log.split("--- Event Stage")[1:]:
        times = dict(
            re.findall(r"^(KSPSolve|PCSetUp) +\d+ \S+ (\S+)", stage, re.MULTILINE)
        )
        total += sum(map(float, times.values()))
    return total


def main() -> None:
    ranks = int(sys.argv[1]) if len(sys.argv) > 1 else 2
    with tempfile.TemporaryDirectory() as folder:
        for name, size in PROBLEMS.items():
            program = compiled(SOURCES / f"{name}.c", folder, "PETSc")
            for way in WAYS:
                options = f"{size} {USUAL} {way}"
                logs = [output_of(ranks, [program], options) for _ in range(3)]
                result = re.findall(r"Linear solve (.*)", logs[0])[0]
                print(
                    f"{name} {way:28} {min(map(seconds_in, logs)):6.2f} s, {result}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
