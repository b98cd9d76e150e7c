"""PETSc's own tutorials, unchanged. The reference is their solution by PETSc's LU."""

from pathlib import Path

import numpy as np
import pytest
from petsc_programs import compiled, first_vector_in, output_of

SOURCES = Path("/usr/share/petsc/3.18/share/petsc/examples/src")
LU = "-{0}pc_type lu -{0}pc_factor_mat_solver_type mumps"
# MUMPS then leaves null pivots out.
SINGULAR = LU + " -mat_mumps_icntl_24 1"
STOKES = "-sol quadratic -dm_plex_simplex 0 -dm_refine 2 -vel_petscspace_degree 2 -pres_petscspace_degree 1"
SCHUR = "-ksp_type fgmres -pc_type fieldsplit -pc_fieldsplit_type schur -fieldsplit_1_pc_type none -fieldsplit_0_pc_type lu -fieldsplit_0_pc_factor_mat_solver_type mumps"

# The source, its arguments, its solver's prefix, and the options of the reference.
TUTORIALS = {
    "laplacian-2d": ("ksp/ksp/tutorials/ex2.c", "-m 61 -n 47", "", LU),
    "laplacian-3d": ("ksp/ksp/tutorials/ex45.c", "-da_refine 1", "", LU),
    "neumann-3d": ("ksp/ksp/tutorials/ex34.c", "", "", SINGULAR),
    "elasticity-3d": ("ksp/ksp/tutorials/ex56.c", "-ne 9", "", LU),
    "elasticity-2d": ("ksp/ksp/tutorials/ex49.c", "-mx 30 -my 30", "elas_", LU),
    "stokes-stabilised": (
        "ksp/ksp/tutorials/ex43.c",
        "-mx 24 -my 24",
        "stokes_",
        "-stokes_pc_type fieldsplit",
    ),
    "stokes-nested": ("snes/tutorials/ex70.c", "-nx 16 -ny 24", "", SCHUR),
    "stokes-taylor-hood": ("snes/tutorials/ex62.c", STOKES, "", SINGULAR),
    "bratu": ("snes/tutorials/ex5.c", "-da_refine 4", "", LU),
    "driven-cavity": ("snes/tutorials/ex19.c", "-da_refine 3 -lidvelocity 10", "", LU),
}


@pytest.mark.skipif(not SOURCES.exists(), reason="it needs libpetsc3.18-dev-examples")
@pytest.mark.usefixtures("in_own_folder")
@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("name", TUTORIALS)
def test_a_tutorial_gets_the_solution_of_petscs_own_solver(
    name, ranks, tmp_path_factory
):
    source, arguments, prefix, reference = TUTORIALS[name]
    program = compiled(SOURCES / source, tmp_path_factory.getbasetemp(), "PETSc")
    solver = "snes" if source.startswith("snes") and "ex70" not in source else "ksp"

    def solve(options):
        usual = "-{0}ksp_rtol 1e-11 -snes_rtol 1e-10 -{0}ksp_error_if_not_converged -{0}ksp_view"
        options = (
            f"{arguments} {usual} {options} -{prefix}{solver}_view_solution binary:x"
        )
        output = output_of(ranks, [program], options.format(prefix))
        return first_vector_in("x"), output

    expected = solve(reference)[0]
    ways = [f"-{prefix}ksp_type strake", f"-{prefix}pc_type strake"]
    if name == "laplacian-2d":
        ways.append("-strake_replace -ksp_type preonly -pc_type jacobi")
    for way in ways:
        x, output = solve(way)
        assert "Strake" in output
        assert np.abs(x - expected).max() <= 1e-7 * np.abs(expected).max(), way
