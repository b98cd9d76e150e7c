"""Programs of DOLFINx and SLEPc, unchanged, and other builds of PETSc."""

import re
from pathlib import Path

import numpy as np
import pytest
from petsc_programs import compiled, launch, output_of

pytestmark = pytest.mark.usefixtures("in_own_folder")

DEMOS = Path("/usr/share/dolfinx/demo-python")
SLEPC = Path("/usr/share/slepc/3.18/share/slepc/examples/src/eps/tutorials")
LAPLACIAN = Path(
    "/usr/share/petsc/3.18/share/petsc/examples/src/ksp/ksp/tutorials/ex2.c"
)

# It runs a script, and then saves each rank's solution and prints the type of the PC.
WRAPPER = """
import runpy, sys, numpy
from mpi4py import MPI
names = runpy.run_path(sys.argv[1])
points = names["V"].tabulate_dof_coordinates().round(9)
values = names["uh"].x.array.reshape(len(points), -1)
owned = names["V"].dofmap.index_map.size_local
numpy.save(f"u{MPI.COMM_WORLD.rank}", numpy.hstack([points, values])[:owned])
solver = names["solver"] if "solver" in names else names["problem"].solver
print("preconditioner", solver.getPC().getType())
"""


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("demo", ["demo_poisson.py", "demo_elasticity.py"])
def test_a_script_of_dolfinx_gets_the_solution_of_its_own_solver(demo, ranks):
    def solve(options):
        output = output_of(
            ranks, ["/usr/bin/python3", "-c", WRAPPER, DEMOS / demo], options
        )
        rows = np.concatenate([np.load(f"u{rank}.npy") for rank in range(ranks)])
        # The mesh's partition differs from run to run.
        return rows[np.lexsort(rows.T[:3]), 3:], output

    (expected, own_output), (u, output) = solve(""), solve("-strake_replace")
    assert "preconditioner strake" in output
    assert "preconditioner strake" not in own_output
    assert np.abs(u - expected).max() <= 1e-8 * np.abs(expected).max()


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(
    "options",
    [
        "-eps_target 0 -st_type sinvert -st_ksp_type strake",
        "-eps_target 0 -st_type sinvert -st_ksp_type cg -st_pc_type strake",
        "-eps_type lobpcg -eps_smallest_real -st_pc_type strake",
    ],
)
def test_slepc_finds_the_laplacians_lowest_eigenvalues(
    options, ranks, tmp_path_factory
):
    program = compiled(SLEPC / "ex2.c", tmp_path_factory.getbasetemp(), "SLEPc")
    usual = "-n 70 -m 53 -eps_nev 4 -eps_view -eps_view_values :values:ascii_matlab"
    assert "Strake" in output_of(ranks, [program], f"{usual} {options}")
    found = re.findall(r"^\S+e[-+]\d+$", Path("values").read_text(), re.MULTILINE)
    along = [2 - 2 * np.cos(np.pi * np.arange(1, n + 1) / (n + 1)) for n in (70, 53)]
    expected = np.sort(np.add.outer(*along), axis=None)[:4]
    np.testing.assert_allclose(sorted(map(float, found))[:4], expected, 1e-7)


@pytest.mark.parametrize(
    ("folder", "cause"),
    [
        (
            "petsc3.18/x86_64-linux-gnu-complex",
            "complex 64-bit scalars and 32-bit indices",
        ),
        (
            "petsc64-3.18/x86_64-linux-gnu-real",
            "real 64-bit scalars and 64-bit indices",
        ),
    ],
)
def test_another_build_of_petsc_is_named_on_every_rank(folder, cause, monkeypatch):
    monkeypatch.setenv("PKG_CONFIG_PATH", f"/usr/lib/petscdir/{folder}/lib/pkgconfig")
    program = compiled(LAPLACIAN, Path.cwd(), "PETSc")
    # Each rank gets to print before any ends the job.
    ran = launch(2, ["sh", "-c", f"{program} 2>>errors$$; sleep 1"], "-ksp_type strake")
    errors = [path.read_text() for path in Path().glob("errors*")]
    assert len(errors) == 2, ran.stderr
    assert all(f"the program runs PETSc 3.18 with {cause}" in text for text in errors)
