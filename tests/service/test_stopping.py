"""Set-ups of a minute or more, under limits, signals and lost ranks."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from jobs import (
    DEVICE,
    ask,
    connect,
    finish,
    flags,
    ranks_of,
    request,
    residual,
    run,
    start,
    until,
)

ROWS = 20000
ILUT = {"method": "gmres", "precond": "ilut", "drop_tolerance": 0, "fill_limit": 1000}
DIRECT = {"method": "direct"}


@pytest.fixture(scope="module")
def mumps():
    report = run("solve", "laplace2d:2", *on_the_host(DIRECT))[1]
    if report.get("error", {}).get("code") == "unavailable":
        pytest.skip("this build has no MUMPS")


@pytest.fixture(params=[ILUT, DIRECT], ids=["ilut", "direct"])
def plan(request):
    if request.param is DIRECT:
        request.getfixturevalue("mumps")
    return request.param


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    """A random graph has no small separators, so its factors are nearly dense."""
    random = np.random.default_rng(1)
    places = np.repeat(np.arange(ROWS), 5), random.integers(ROWS, size=5 * ROWS)
    A = sp.coo_matrix((random.normal(size=5 * ROWS), places), (ROWS, ROWS))
    path = tmp_path_factory.mktemp("stopping") / "a.mtx"
    scipy.io.mmwrite(path, A + sp.eye(ROWS))
    return str(path)


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def until_setting_up(launcher):
    """All that comes before the set-up takes less than a second of a core."""
    until(lambda: len(ranks_of(launcher)) == 2)
    rank = ranks_of(launcher)[1]
    before = cpu_seconds(rank)
    until(lambda: cpu_seconds(rank) > before + 1)
    return rank


def on_the_host(plan):
    """A GPU would factorise the matrix in a moment."""
    return [*flags(plan), "--device=cpu"]


def test_the_time_limit_ends_the_first_set_up(matrix, plan):
    status, report = run("solve", matrix, *on_the_host(plan), "--time-limit", 0.5)
    assert (status, report["status"], report["residual"]) == (1, "time_limit", 1)


def test_a_signal_to_one_rank_stops_a_set_up_with_a_checkpoint(matrix, plan):
    command = ["solve", matrix, "--checkpoint", "c"]
    job = start(*command, *on_the_host(plan), "--json", ranks=2)
    os.kill(until_setting_up(job), signal.SIGUSR1)
    status, report = finish(job)
    assert (status, report["status"]) == (1, "interrupted")
    quick = ["--method=gmres", "--precond=none", "--max-iterations=0", *DEVICE]
    assert run(*command, *quick)[1]["resumed"]


def test_the_time_limit_keeps_the_iterate_of_an_earlier_plan(matrix):
    status, report = run(
        "solve", matrix, "--device=cpu", "--time-limit=2", "-o", "x.mtx"
    )
    assert (status, report["status"]) == (1, "time_limit")
    A, x = scipy.io.mmread(matrix), scipy.io.mmread("x.mtx")[:, 0]
    assert residual(A, x, np.ones(ROWS)) == pytest.approx(report["residual"])


def test_a_rank_that_freezes_in_mumps_is_lost(matrix, mumps):
    job = start(
        "solve", matrix, *on_the_host(DIRECT), "--peer-timeout=3", "--json", ranks=2
    )
    os.kill(until_setting_up(job), signal.SIGSTOP)
    assert finish(job)[0] == 3


def test_a_client_that_leaves_stops_its_set_up(serve, matrix, plan):
    with serve() as process:
        if ask(process.path, "GET", "/v1/status")[1]["device"] != "cpu":
            pytest.skip("a GPU would factorise the matrix in a moment")
        body = {"matrix": matrix, **plan}
        with connect(process.path, request("POST", "/v1/systems", body)):
            until_setting_up(process)
        small = {"matrix": "laplace2d:4"}
        assert ask(process.path, "POST", "/v1/solve", small)[1]["status"] == "converged"
        ask(process.path, "POST", "/v1/stop")
        assert process.wait(60) == 0
