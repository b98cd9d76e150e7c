"""Clients that misbehave, limits, sockets, and lost ranks."""

import contextlib
import http.client
import json
import os
import signal
import socket
import stat
from pathlib import Path

import numpy as np
import pytest
import strake
from jobs import (
    DEVICE,
    ENDLESS,
    ENDLESS_MATRIX,
    answer,
    ask,
    connect,
    finish,
    flags,
    ranks_of,
    request,
    run,
    start,
    until,
)

SMALL = ("POST", "/v1/solve", {"matrix": "laplace2d:4"})


def status_of(path):
    return ask(path, "GET", "/v1/status")[1]


def keep_busy(path):
    body = {"matrix": ENDLESS_MATRIX, **ENDLESS, "rtol": 0}
    connection = connect(path, request("POST", "/v1/solve", body))
    until(lambda: status_of(path)["busy"])
    return connection


def test_clients_that_stall_vanish_or_babble(server):
    whole = request(*SMALL)
    stalled = [connect(server, whole[:cut]) for cut in (0, 5, 30, -3) * 10]
    for connection in stalled[::3]:
        connection.close()
    assert answer(connect(server, b"\x00\xff garbage\r\n\r\n"))[0] == 400
    assert ask(server, *SMALL)[1]["status"] == "converged"
    stalled[7].sendall(whole[-3:])
    assert answer(stalled[7])[1]["status"] == "converged"
    for connection in stalled:
        connection.close()


@pytest.mark.parametrize("sent", [b"", b"POST /v1/sy", request(*SMALL)[:-3]])
def test_silent_clients_keep_nobody_out_and_threads_end(serve, sent):
    with serve() as process, strake.Client(process.path) as client:
        threads = Path(f"/proc/{ranks_of(process)[0]}/task")
        # The first solve may start threads of OpenMP, CUDA or NCCL, which stay.
        system = client.add("laplace2d:2")
        system.solve(np.ones(4))
        with_one_client = len(os.listdir(threads))
        silent = [connect(process.path, sent) for _ in range(700)]
        assert run("status", "--server", process.path)[1]["status"] == "serving"
        np.testing.assert_allclose(system.solve(np.ones(4)), 0.5)
        for connection in [*silent, client]:
            connection.close()
        until(lambda: len(os.listdir(threads)) < with_one_client)


@pytest.mark.parametrize("route", ["/v1/no-such-route", "/v1/systems/0/solve?rtol=x"])
def test_the_body_of_a_refused_request_is_never_a_request(server, route):
    stop = request("POST", "/v1/stop")
    head = request("POST", route, length=len(stop), connection="keep-alive")
    with connect(server, head) as connection:
        assert connection.recv(12, socket.MSG_PEEK).startswith(b"HTTP/1.1 4")
        with contextlib.suppress(ConnectionError):
            connection.sendall(stop)
        replies = b""
        with contextlib.suppress(ConnectionError):
            while more := connection.recv(4096):
                replies += more
    assert replies.count(b"HTTP/1.1") == 1
    assert status_of(server)["status"] == "serving"


def test_a_connection_serves_many_requests(server):
    with connect(server) as connection:
        for _ in range(3):
            connection.sendall(request(*SMALL, connection="keep-alive"))
            reply = http.client.HTTPResponse(connection)
            reply.begin()
            assert json.load(reply)["status"] == "converged"


def test_a_client_that_leaves_cancels_its_solve(server):
    keep_busy(server).close()
    assert ask(server, *SMALL)[1]["status"] == "converged"


def test_a_system_whose_client_has_left_is_not_kept(server):
    with connect(
        server,
        request("POST", "/v1/systems", {"matrix": "laplace2d:55", "method": "dense"}),
    ):
        until(lambda: status_of(server)["busy"])
    until(lambda: not status_of(server)["busy"])
    assert all(held["cached"] for held in status_of(server)["systems"])


def test_what_is_past_a_limit_is_refused_at_once(server):
    assert ask(server, "POST", "/v1/systems", length=2**31)[0] == 413
    assert ask(server, "POST", "/v1/systems", b"{" + b" " * 2**20)[0] == 413
    with open("huge.bin", "wb") as huge:
        huge.truncate(2**40)
        raw = {"encoding": "raw", "rhs": os.path.abspath(huge.name)}
    assert ask(server, *SMALL[:2], {**SMALL[2], **raw})[0] == 413
    for fields in ({"repeat": 1_000_001}, {"repeat": 2, "checkpoint": "x"}):
        assert ask(server, *SMALL[:2], {**SMALL[2], **fields})[0] == 400
    with keep_busy(server):
        waiting = [connect(server, request(*SMALL)) for _ in range(128)]
        until(lambda: status_of(server)["queue"] == 128)
        assert ask(server, *SMALL)[0] == 429
        waiting.pop().close()
        until(lambda: status_of(server)["queue"] == 127)
    assert {answer(connection)[1]["status"] for connection in waiting} == {"converged"}
    with strake.Client(server) as client:
        systems = [client.add("laplace2d:2") for _ in range(256)]
        with pytest.raises(strake.Error, match="256 systems"):
            client.add("laplace2d:2")
        for system in systems:
            system.delete()


def test_the_least_recently_used_set_up_gives_way(serve):
    with serve("--memory-limit", "20M") as process:
        client = strake.Client(process.path)
        systems = []
        while all(held["set_up"] for held in client.status()["systems"]):
            systems.append(client.add("poisson7:28"))
            for system in (systems[0], systems[-1]):
                system.solve(np.ones(28**3))
                assert system.report["precond"] == "amg"
        dropped = [
            held["id"] for held in client.status()["systems"] if not held["set_up"]
        ]
        assert dropped[0] == systems[1].id
        assert systems[0].id not in dropped
        assert (
            ask(process.path, "POST", "/v1/systems", {"matrix": "poisson7:200"})[0]
            == 507
        )
        systems[1].solve(np.ones(28**3))
        assert not systems[1].report["reused_setup"]


def test_only_a_stale_socket_is_replaced(serve, server):
    def refusal(path):
        status, report = run("serve", "--socket", path, *DEVICE, ranks=2)
        assert status == 2
        return report["error"]["message"]

    Path("file").write_text("mine")
    assert "no socket" in refusal("file")
    assert Path("file").read_text() == "mine"
    assert "already listening" in refusal(server)
    assert "bytes" in refusal("x" * 200)
    assert status_of(server)["ranks"] == 2
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind("stale")
    with serve(ranks=None, path=Path("stale").absolute()) as process:
        assert stat.S_IMODE(os.stat("stale").st_mode) == 0o600
        process.terminate()
        assert finish(process)[0] == 0
    assert not Path("stale").exists()


def test_an_idle_server_answers_the_stop(serve):
    for _ in range(4):
        with serve(ranks=None) as process:
            client = strake.Client(process.path)
            client.status()
            client.stop()
            assert process.wait(20) == 0


def test_a_stop_finishes_the_current_request(serve):
    with serve() as process:
        body = {
            "matrix": ENDLESS_MATRIX,
            **ENDLESS,
            "time_limit": 1.5,
            "solution": False,
        }
        current = connect(process.path, request("POST", "/v1/solve", body))
        until(lambda: status_of(process.path)["busy"])
        waiting = connect(process.path, request(*SMALL))
        until(lambda: status_of(process.path)["queue"] == 1)
        with connect(process.path), connect(process.path, b"POST /v1/sy"):
            assert run("stop", "--server", process.path)[1]["status"] == "stopped"
            assert not process.path.exists()
            assert answer(current)[1]["status"] == "time_limit"
            assert answer(waiting)[0] == 503
            assert process.wait(20) == 0


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize("rank", [0, 1])
def test_a_lost_rank_ends_the_job_and_its_client(serve, fault, rank):
    with serve("--peer-timeout", 2) as process:
        client = start(
            "solve", ENDLESS_MATRIX, *flags(ENDLESS), "--server", process.path
        )
        until(lambda: status_of(process.path)["busy"])
        os.kill(ranks_of(process)[rank], fault)
        assert process.wait(20) != 0
        assert finish(client)[0] == 3


def test_a_rank_that_freezes_while_idle_is_noticed(serve):
    with serve("--peer-timeout", 1) as process:
        ask(
            process.path,
            "POST",
            "/v1/systems",
            {"matrix": "laplace2d:4", "method": "direct"},
        )
        os.kill(ranks_of(process)[1], signal.SIGSTOP)
        assert process.wait(20) == 3
