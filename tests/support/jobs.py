"""Starts the programs, and speaks to a server as any HTTP client would."""

import json
import os
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import scipy.sparse as sp

MPIEXEC = os.environ.get("STRAKE_MPIEXEC", "mpiexec -n").split()
DEVICE = [
    f"--device={os.environ.get('STRAKE_TEST_DEVICE', 'cpu')}",
    f"--transport={os.environ.get('STRAKE_TEST_TRANSPORT', 'mpi')}",
]
# It would take hours.
ENDLESS = {"method": "gmres", "restart": 1, "precond": "none", "max_iterations": 10**9}
ENDLESS_MATRIX = "laplace2d:200"


def flags(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def start(*arguments, ranks=None, **keywords):
    launcher = [] if ranks is None else [*MPIEXEC, str(ranks)]
    command = [*launcher, "strake", *map(str, arguments)]
    pipes = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "stdin": subprocess.DEVNULL,
    }
    return subprocess.Popen(command, **{**pipes, **keywords})


def finish(process):
    try:
        out, _ = process.communicate(timeout=60)
    finally:
        process.terminate()
    return process.returncode, json.loads(out) if out else None


def run(*arguments, **keywords):
    return finish(start(*arguments, "--json", **keywords))


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def descendants(pid):
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, children.read_text().split()):
            yield child
            yield from descendants(child)


def ranks_of(launcher):
    """Its processes, by rank. MPICH starts them through a proxy."""
    return sorted(
        pid
        for pid in descendants(launcher.pid)
        if Path(f"/proc/{pid}/comm").read_text() == "strake\n"
    )


def connect(path, data=b""):
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(60)
    connection.connect(str(path))
    connection.sendall(data)
    return connection


def request(method, route, body=b"", length=None, connection="close"):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    length = len(body) if length is None else length
    head = f"{method} {route} HTTP/1.1\r\nConnection: {connection}\r\n"
    return f"{head}Content-Length: {length}\r\n\r\n".encode() + body


def answer(connection):
    with connection, connection.makefile("rb") as stream:
        status = int(stream.readline().split()[1])
        headers = dict(
            line.lower().split(b":", 1) for line in iter(stream.readline, b"\r\n")
        )
        return status, json.loads(stream.read(int(headers[b"content-length"])))


def ask(path, *parts, **keywords):
    return answer(connect(path, request(*parts, **keywords)))


def laplacian(n):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n))
    return sp.csr_matrix(sp.kronsum(line, line))


def residual(A, x, b):
    return np.linalg.norm(b - A @ x) / np.linalg.norm(b)
