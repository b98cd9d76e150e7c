import contextlib
import os
import signal
import tempfile
from pathlib import Path

import pytest
from jobs import DEVICE, ranks_of, start


@pytest.fixture(autouse=True)
def each_in_own_folder(in_own_folder):
    pass


@contextlib.contextmanager
def serving(*options, ranks=2, path=None):
    """Its working folder is not the tests'."""
    with tempfile.TemporaryDirectory() as folder:
        path = path or Path(folder) / "s"
        command = ["serve", "--socket", path, *DEVICE, *options]
        with start(*command, ranks=ranks, cwd=folder) as process:
            try:
                assert any(b"serving on" in line for line in process.stderr)
                process.path = path
                yield process
            finally:
                if process.poll() is None:
                    for pid in ranks_of(process):
                        os.kill(pid, signal.SIGKILL)
                    process.terminate()


@pytest.fixture
def serve():
    return serving


@pytest.fixture(scope="module")
def server():
    with serving() as process:
        yield process.path
