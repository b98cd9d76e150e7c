"""`strake solve --server`, against the same command without it."""

import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from jobs import DEVICE, laplacian, residual, run, start

A = laplacian(8)


@pytest.fixture(autouse=True)
def files(in_own_folder):
    scipy.io.mmwrite("a.mtx", A)
    scipy.io.mmwrite("b é.mtx", np.arange(128.0).reshape(64, 2))
    scipy.io.mmwrite("z.mtx", np.full((64, 1), 1j))
    scipy.io.mmwrite("neumann.mtx", A - scipy.sparse.diags(A @ np.ones(64)))
    Path("ones.txt").write_text("1\n" * 64)
    Path("bad.txt").write_text("1\n2,5\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ["a.mtx", "--rhs", "b é.mtx", "--history", "h.csv", "-o", "x.mtx.gz"],
        [
            "a.mtx",
            "--rhs",
            "z.mtx",
            "--precision",
            "single",
            "--repeat",
            2,
            "-o",
            "x.mtx",
        ],
        ["laplace2d:8", "--rhs", "row-sums", "--max-iterations", 2, "-o", "x.mtx"],
        ["a.mtx", "--rhs", "b é.mtx", "--history", "h.tsv", "-o", "x.csv"],
        ["a.mtx", "--rhs", "b é.mtx", "-o", "x.petsc"],
        ["a.mtx", "--rhs", "z.mtx", "-o", "x.tsv.gz"],
        ["a.mtx", "--set", "subdomain.precond=ilu", "-o", "x.mtx"],
        ["convdiff3d:4", "--op", "t", "--rhs", "row-sums", "-o", "x.mtx"],
        ["a.mtx", "--precond-matrix", "laplace2d:8", "-o", "x.mtx"],
        ["laplace2d:8", "--precond-matrix", "a.mtx", "-o", "x.mtx"],
        ["neumann.mtx", "--rhs", "random", "--nullspace", "constant", "-o", "x.mtx"],
        ["neumann.mtx", "--rhs", "random", "--nullspace", "ones.txt", "-o", "x.mtx"],
        ["a.mtx", "-o", "x.npy"],
        ["a.mtx", "-o", "x.mat"],
        ["a.mtx", "--rhs", "a.mtx"],
        ["a.mtx", "--rhs", "bad.txt"],
        ["a.mtx", "--x0", "b é.mtx"],
        ["missing.mtx"],
        ["a.mtx", "-o", "a.mtx"],
        ["a.mtx", "-o", "nowhere/x.mtx"],
    ],
)
def test_a_solve_gives_the_same_results_as_without_a_server(server, arguments):
    def outcome(*more, ranks=None):
        # A GPU would factorise for two columns, and the last bits of factors vary.
        status, report = run("solve", *arguments, "--no-direct", *more, ranks=ranks)
        written = {}
        for path in [*Path().glob("x.*"), *Path().glob("h.*")]:
            written[path.name] = path.read_bytes()
            path.unlink()
        if "error" in report:
            report = (
                report["error"]["code"],
                report["error"]["message"].split(" (on rank")[0],
            )
        else:
            report = [
                report[key] for key in ("status", "iterations", "residual", "options")
            ]
        return status, report, written

    assert outcome("--server", server) == outcome(*DEVICE, ranks=2)


def test_the_set_up_lasts_while_the_file_and_the_options_do(server):
    def is_reused(*more):
        return run("solve", "a.mtx", "--server", server, "-o", "x.mtx", *more)[1][
            "reused_setup"
        ]

    assert [
        is_reused(),
        is_reused("--rhs", "random"),
        is_reused("--method", "gmres"),
    ] == [
        False,
        True,
        False,
    ]
    assert is_reused()
    scipy.io.mmwrite("a.mtx", 2 * A)
    assert not is_reused()
    assert residual(2 * A, scipy.io.mmread("x.mtx")[:, 0], np.ones(64)) <= 1e-8


def test_new_tolerances_and_op_reuse_the_set_up(server):
    run("solve", "a.mtx", "--server", server)
    _, report = run("solve", "a.mtx", "--server", server, "--rtol", 1e-11, "--op", "t")
    assert report["reused_setup"]
    assert report["residual"] <= 1e-11


def test_warnings_reach_the_client_each_time(server):
    Path("cut.mtx").write_text(Path("a.mtx").read_text().rstrip())
    Path("cut.txt").write_text("1\n" * 63 + "1.2")
    for _ in range(2):
        arguments = ["cut.mtx", "--rhs", "cut.txt", "-o", "-", "--server", server]
        out, err = start("solve", *arguments).communicate(timeout=60)
        assert len(out.splitlines()) == 2 + 64
        assert b"cut.mtx, line " in err
        assert b"warning: cut.txt, line 64: the file ends without a newline" in err
    assert run("solve", "cut.mtx", "--server", server)[1].get("warnings") is None


def test_the_scalar_reaches_the_server(server):
    Path("b.petsc").write_bytes(struct.pack(">2i128f", 1211214, 64, *[1, 0] * 64))
    solve = ["solve", "a.mtx", "--rhs", "b.petsc", "-o", "x.mtx", "--server", server]
    assert run(*solve)[0] == 0
    assert residual(A, scipy.io.mmread("x.mtx")[:, 0], np.ones(64) / 128) <= 1e-8
    assert run(*solve, "--scalar", "complex")[0] == 0
    assert residual(A, scipy.io.mmread("x.mtx")[:, 0], np.ones(64)) <= 1e-8


def test_a_pipe_is_uploaded(server):
    with subprocess.Popen(["cat", "a.mtx"], stdout=subprocess.PIPE) as cat:
        status, report = run(
            "solve", "/dev/stdin", "--server", server, stdin=cat.stdout
        )
    assert (status, report["rows"]) == (0, 64)


def test_status_and_a_missing_server(server):
    status, report = run("status", "--server", server)
    assert (status, report["ranks"], len(report["devices"])) == (0, 2, 2)
    assert run("status", "--server", server, ranks=2)[0] == 0
    for command in (["status"], ["stop"], ["solve", "a.mtx"]):
        status, report = run(*command, "--server", "nothing")
        assert (status, report["error"]["code"]) == (3, "unavailable")
