"""Builds and runs programs from Debian's packages, with or without the plug-in."""

import os
import subprocess
from pathlib import Path

import numpy as np
import strake
from jobs import MPIEXEC


def compiled(source, folder, *packages):
    program = Path(folder) / f"{source.parents[1].name}-{source.stem}"
    if not program.exists():
        flags = subprocess.check_output(
            ["pkg-config", "--cflags", "--libs", *packages], text=True
        )
        subprocess.run(
            ["mpicc", "-O1", "-w", source, "-o", program, *flags.split(), "-lm"],
            check=True,
        )
    return program


def launch(ranks, command, options, **environment):
    """The options go into the environment, as for a program that takes no arguments."""
    options = f"-dll_append {strake.petsc_plugin()} {options}"
    return subprocess.run(
        [*MPIEXEC, str(ranks), *map(str, command)],
        env={**os.environ, "PETSC_OPTIONS": options, **environment},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def output_of(ranks, command, options, **environment):
    ran = launch(ranks, command, options, **environment)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def first_vector_in(path):
    """From a binary file of PETSc's, in real double precision."""
    length = np.fromfile(path, ">i4", 2)[1]
    return np.fromfile(path, ">f8", length, offset=8)
