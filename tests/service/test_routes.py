"""The routes, on two ranks."""

import gzip
import io
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import strake
from jobs import answer, ask, connect, laplacian, residual

A = laplacian(6)


def market(matrix):
    text = io.BytesIO()
    scipy.io.mmwrite(text, matrix)
    return text.getvalue()


def solution_of(report):
    return scipy.io.mmread(io.BytesIO(report["solution"].encode()))


@pytest.mark.parametrize("how", ["generator", "path", "upload", "gzip"])
def test_a_system_is_made_solved_updated_and_deleted(server, how):
    Path("a.mtx").write_bytes(market(A))
    body = {
        "generator": {"matrix": "laplace2d:6", "options": {"method": "gmres"}},
        "path": {"matrix": os.path.abspath("a.mtx"), "method": "gmres"},
        "upload": market(A),
        "gzip": gzip.compress(market(A)),
    }[how]
    query = "?method=gmres" if isinstance(body, bytes) else ""
    status, made = ask(server, "POST", f"/v1/systems{query}", body)
    assert (status, made["rows"], made["scalar"]) == (201, 36, "float64")
    route = f"/v1/systems/{made['id']}"
    b = np.arange(72.0).reshape(36, 2)
    for is_reused in (False, True):
        _, report = ask(server, "POST", f"{route}/solve", market(b))
        assert (report["method"], report["reused_setup"]) == ("gmres", is_reused)
        assert residual(A, solution_of(report), b) <= 1e-8
    A.sort_indices()
    for query, values, factor in [
        ("", market(2 * A), 2),
        ("?encoding=raw", (3 * A).data.tobytes(), 3),
    ]:
        assert ask(server, "PUT", f"{route}/values{query}", values)[0] == 200
        x = solution_of(ask(server, "POST", f"{route}/solve")[1])
        assert residual(factor * A, x, np.ones((36, 1))) <= 1e-8
    assert made["id"] in [
        held["id"] for held in ask(server, "GET", "/v1/status")[1]["systems"]
    ]
    assert [ask(server, "DELETE", route)[0] for _ in range(2)] == [200, 404]


def test_the_python_client_solves_and_updates_each_kind_of_system(server):
    client = strake.Client(server)
    for matrix, options in [
        (A * (1 + 1j), {}),
        (A, {"precision": "single"}),
        (A[:, :9], {}),
    ]:
        system = client.add(matrix, **options)
        b = matrix @ np.random.default_rng(1).random((matrix.shape[1], 3))
        x = system.solve(b)
        assert residual(matrix, x, b) <= 2 * system.report["options"]["rtol"]
        system.set_values(2 * matrix)
        system.solve(2 * b, x, atol=1e-2 * np.linalg.norm(b))
        assert system.report["iterations"] == 0
        system.delete()
    with pytest.raises(strake.NotConverged, match="iteration_limit"):
        client.add("laplace2d:6", max_iterations=1).solve(np.ones(36))
    with pytest.raises(strake.Error, match="no answer"):
        strake.Client("nothing").status()


@pytest.mark.parametrize("dtype", ["float32", "complex64", "int8", "longdouble"])
def test_the_client_sends_any_type_exactly(server, dtype):
    matrix = (A * 10.1 / (3 if dtype != "longdouble" else 1)).astype(dtype)
    exact = matrix.astype(complex)
    for given in (matrix, matrix.toarray()):
        system = strake.Client(server).add(given)
        assert residual(exact, system.solve(np.ones(36)), np.ones(36)) <= 1e-8
        system.delete()


def test_a_single_system_is_judged_on_the_clients_doubles(server):
    system = strake.Client(server).add(A, precision="single")
    assert system.solve(np.ones(36)).dtype == np.float32
    assert {"backward_error", "error_estimate"} <= system.report.keys()
    with pytest.raises(strake.NotConverged):
        system.solve(np.full(36, 1e-60))
    values = f"/v1/systems/{system.id}/values?encoding=raw-double"
    A.sort_indices()
    assert ask(server, "PUT", values, (A.data / 3).tobytes())[0] == 200
    reached = residual(A / 3, system.solve(np.ones(36)), np.ones(36))
    assert system.report["residual"] == pytest.approx(reached, abs=1e-12)
    system.delete()


@pytest.mark.parametrize("precision", ["single", "double"])
def test_the_client_refuses_what_it_cannot_send(server, precision):
    client = strake.Client(server)
    system = client.add(A, precision=precision)
    b = np.ones(36)
    nan = np.where(np.arange(36) == 30, np.nan, 1)
    for cause, use in [
        ("row 31", lambda: system.solve(nan)),
        ("row 31", lambda: system.solve(b, nan)),
        ("masked", lambda: system.solve(np.ma.masked_invalid(nan))),
        ("complex", lambda: system.solve(1j * b)),
        ("double precision cannot", lambda: system.solve(np.full(36, 2**53 + 1))),
    ]:
        system.solve(b)
        with pytest.raises(strake.InputError, match=cause):
            use()
        assert system.report == {}
    for cause, use in [
        ("row 31", lambda: system.set_values(A.multiply(nan[:, None]))),
        ("complex", lambda: system.set_values(1j * A)),
        ("masked", lambda: client.add(np.ma.masked_equal(A.toarray(), 4))),
        ("double precision cannot", lambda: client.add(np.array([[2**53 + 1]]))),
    ]:
        with pytest.raises(strake.InputError, match=cause):
            use()
    system.delete()


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 0\r\n\r\n",
        b"Content-Type: application/json\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
    ],
)
def test_an_empty_body_stands_for_no_default(server, rest):
    def send(line):
        return answer(connect(server, f"{line} HTTP/1.1\r\n".encode() + rest))

    system = strake.Client(server).add(A)
    route = f"/v1/systems/{system.id}"
    for line in (
        f"POST {route}/solve",
        f"POST {route}/solve?encoding=raw",
        f"PUT {route}/values",
        "POST /v1/systems",
        "POST /v1/solve?matrix=laplace2d:3",
    ):
        status, reply = send(line)
        assert (status, "body is empty" in reply["error"]["message"]) == (422, True)
    assert send(f"POST {route}/solve?rhs=ones")[1]["status"] == "converged"
    system.delete()


@pytest.mark.parametrize(
    "field", ["rhs=@empty", "rhs=<empty", "x0=@empty", "x0=<empty"]
)
def test_an_empty_field_stands_for_no_default(server, field):
    Path("empty").touch()
    form = ["-F", "matrix=laplace2d:3", "-F", field, "http://localhost/v1/solve"]
    curl = ["curl", "-so", "reply", "-w", "%{http_code}", "--unix-socket", server]
    assert subprocess.check_output([*curl, *form], timeout=60) == b"422"


BAD = [
    ("GET", "/v2/status", b"", 404, "no route"),
    ("GET", "/v1/systems", b"", 405, "takes POST"),
    ("POST", "/v1/systems", b"", 400, "give a matrix"),
    ("POST", "/v1/systems", b'{"matrix": ', 400, "no valid JSON"),
    ("POST", "/v1/systems", b'{"a":' * 100_000, 400, "nested"),
    (
        "POST",
        "/v1/systems",
        {"matrix": "laplace2d:4", "rtoll": 1},
        400,
        "did you mean 'rtol'",
    ),
    (
        "POST",
        "/v1/systems",
        {"matrix": "laplace2d:4", "memory_limit": 9},
        400,
        "strake serve",
    ),
    (
        "POST",
        "/v1/systems",
        {"matrix": 'no "such"\n.mtx'},
        422,
        'no file \'no "such"\n',
    ),
    ("POST", "/v1/systems", {"matrix": "/dev/zero"}, 400, "no plain file"),
    ("POST", "/v1/systems", market(A)[:-30], 422, "the body"),
    ("POST", "/v1/systems/0/solve", b"", 404, "no system"),
    ("POST", "/v1/systems/ID/solve", {"method": "cg"}, 400, "no field 'method'"),
    ("POST", "/v1/systems/ID/solve", {"rtol": -1}, 400, "rtol must be"),
    ("POST", "/v1/systems/ID/solve", {"rhs": [1]}, 400, "array"),
    ("POST", "/v1/systems/ID/solve", b"1\nx\n", 422, "the body, line 2"),
    ("POST", "/v1/systems/ID/solve?encoding=raw", bytes(100), 422, "100 bytes"),
    ("POST", "/v1/systems/ID/solve?encoding=raw", b"\xff" * 288, 422, "NaN"),
    ("POST", "/v1/systems/ID/solve?repeat=x", b"", 400, "whole number"),
    ("PUT", "/v1/systems/ID/values", market(A @ A), 422, "another pattern"),
]


def expect_refusal(server, system, method, route, body, status, cause):
    got, reply = ask(server, method, route.replace("ID", system.id), body)
    assert (got, reply["status"]) == (status, "error")
    assert cause in reply["error"]["message"]


@pytest.mark.parametrize("bad", BAD, ids=[bad[-1][:12] for bad in BAD])
def test_a_bad_request_affects_itself_alone(server, bad):
    system = strake.Client(server).add(A)
    expect_refusal(server, system, *bad)
    assert residual(A, system.solve(np.ones(36)), np.ones(36)) <= 1e-8
    system.delete()


def test_mixed_requests_from_eight_clients_leak_no_memory(server):
    def work(seed):
        random = np.random.default_rng(seed)
        client = strake.Client(server)
        matrix = A * (1 + seed)
        system = client.add(matrix)
        for step in range(125):
            if step % 10 == 9:
                expect_refusal(server, system, *BAD[random.integers(len(BAD))])
            elif step % 10 == 3:
                matrix = A * random.uniform(1, 9)
                system.set_values(matrix)
            elif step % 20 == 5:
                system.delete()
                system = client.add(matrix)
            else:
                b = random.random(36)
                assert residual(matrix, system.solve(b), b) <= 1e-8
        system.delete()

    def memory_after_a_round():
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(work, range(8)))
        devices = strake.Client(server).status()["devices"]
        return np.array(
            [[rank["device_bytes"], rank["resident_bytes"]] for rank in devices]
        )

    before = memory_after_a_round()
    for _ in range(4):  # Slow growth would pass for noise in a single round.
        growth = memory_after_a_round() - before
        assert (growth[:, 0] == 0).all()
        assert (growth[:, 1] < 0.05 * before[:, 1]).all()


def test_the_manuals_curl_commands_solve_their_systems(server):
    manual = (Path(__file__).parents[2] / "docs/service.md").read_text()
    script = re.search(r"```sh\n(.*?)```", manual, re.DOTALL)[1]
    Path("strake.sock").symlink_to(server)
    Path("a.mtx").write_bytes(market(A))
    Path("a2.mtx").write_bytes(market(2 * A))
    Path("b.mtx").write_bytes(market(np.ones((36, 1))))
    Path("b.bin").write_bytes(np.ones(36).tobytes())
    subprocess.run(["bash", "-euo", "pipefail", "-c", script], check=True, timeout=60)
    assert residual(A, scipy.io.mmread("x.mtx")[:, 0], np.ones(36)) <= 1e-8
    assert residual(2 * A, np.fromfile("x.bin"), np.ones(36)) <= 1e-8
