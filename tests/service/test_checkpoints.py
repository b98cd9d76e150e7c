"""Checkpoints under signals, and their format as the manual gives it."""

import os
import signal
import struct
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from jobs import DEVICE, finish, laplacian, ranks_of, residual, run, start, until

CG = ["--method", "cg", "--precond", "none", "--checkpoint", "c", *DEVICE]
LONG = ["solve", "laplace2d:400", *CG]
MASK = 2**64 - 1


def mix(word):
    word = (word + 0x9E3779B97F4A7C15) & MASK
    word = ((word ^ word >> 30) * 0xBF58476D1CE4E5B9) & MASK
    word = ((word ^ word >> 27) * 0x94D049BB133111EB) & MASK
    return word ^ word >> 31


def hash_of(entries, ignored=0):
    total = 0
    for row, column, value in entries:
        bits = struct.unpack("<Q", struct.pack("<d", value))[0] >> ignored
        total += mix(mix((mix((mix(int(row)) + int(column)) & MASK) + bits) & MASK))
    return total % 2**60


def test_the_format_is_the_manuals():
    assert run("solve", "laplace2d:3", *CG, "--max-iterations", 2, ranks=2)[0] == 1
    data = Path("c").read_bytes()
    words = struct.unpack("<8Q", data[:64])
    x = np.frombuffer(data[64:])
    A = laplacian(3).tocoo()
    A.eliminate_zeros()
    of_a = hash_of(zip(A.row, A.col, A.data, strict=True))
    of_b = hash_of([(row, 0, 1.0) for row in range(9)], 20)
    chain = 0
    for word in words[:7]:
        chain = mix((chain + word) & MASK)
    of_x = hash_of((row, 0, value) for row, value in enumerate(x))
    assert data[:8] == b"STRAKECP"
    assert words[1:] == (1, 1, 9, 1, (mix(of_a) + of_b) & MASK, of_x, chain)
    assert residual(A, x, np.ones(9)) < 1


def test_a_checkpoint_of_format_1_resumes():
    Path("c").write_bytes(Path(__file__).with_name("format-1.checkpoint").read_bytes())
    status, report = run("solve", "laplace2d:4", *CG, "--rtol", 1e-6, ranks=3)
    assert (status, report["resumed"], report["iterations"]) == (0, True, 0)


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM])
def test_a_signal_to_one_rank_saves_and_stops(number):
    job = start(*LONG, "--json", "--progress", ranks=2)
    assert any(b"iteration" in line for line in job.stderr)
    os.kill(ranks_of(job)[1], number)
    status, report = finish(job)
    assert (status, report["status"], report["resumed"]) == (1, "interrupted", False)
    status, report = run(*LONG, "-o", "x.mtx")
    assert (status, report["resumed"]) == (0, True)
    assert (
        residual(laplacian(400), scipy.io.mmread("x.mtx")[:, 0], np.ones(400**2))
        <= 1e-8
    )


def test_a_job_killed_as_it_writes_leaves_the_one_before():
    for _ in range(20):
        job = start(*LONG, "--checkpoint-interval", 0, "--batch", 1)
        until(Path("c").exists)
        until(lambda: any(Path().glob(".strake-*")))
        time.sleep(0.3)
        job.kill()
        job.communicate()
        assert run(*LONG, "--max-iterations", 0)[1]["resumed"]
        if any(Path().glob(".strake-*")):
            return
    pytest.fail("no kill came during a write")


def test_through_a_server(server):
    command = ["solve", "laplace2d:20", *CG, "--server", server]
    assert run(*command, "--max-iterations", 5)[0] == 1
    assert Path("c").exists()
    assert run(*command)[1]["resumed"]
