"""A client of `strake serve`. It loads neither MPI nor CUDA."""

import http.client
import io
import json
import os
import socket
import uuid
from typing import Any

import numpy as np

from ._arrays import as_columns
from ._errors import Error, NotConverged, error_for


class _UnixConnection(http.client.HTTPConnection):
    def __init__(self, path: str) -> None:
        super().__init__("localhost")
        self._path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.connect(self._path)


def _file_of(given: Any) -> str | bytes:
    """A path or a generator's name, or else the bytes of a Matrix Market file."""
    if isinstance(given, str | os.PathLike):
        return os.path.abspath(given) if os.path.exists(given) else os.fspath(given)
    import scipy.io  # type: ignore[import-untyped, import-not-found, unused-ignore]

    text = io.BytesIO()
    if not hasattr(given, "tocoo"):
        given = np.asarray(given).reshape(len(given), -1)
    scipy.io.mmwrite(text, given, precision=17, symmetry="general")
    return text.getvalue()


def _form(fields: dict[str, str | bytes], boundary: str) -> bytes:
    parts = []
    for name, value in fields.items():
        file = f'; filename="{name}"' if isinstance(value, bytes) else ""
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"{file}'
        parts += [head.encode(), b"\r\n\r\n", os.fsencode(value), b"\r\n"]
    return b"".join([*parts, f"--{boundary}--\r\n".encode()])


class Client:
    """One connection to a server, for one thread at a time."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.fspath(path)
        self._connection = _UnixConnection(self._path)

    def _send(self, method: str, route: str, fields: dict[str, str | bytes]) -> Any:
        boundary = uuid.uuid4().hex
        kind = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        request = (
            (method, route, _form(fields, boundary), kind)
            if fields
            else (method, route)
        )
        was_open = self._connection.sock is not None
        try:
            self._connection.request(*request)
        except BrokenPipeError:
            if was_open:  # The server closes a connection that has long been idle.
                self.close()
                return self._send(method, route, fields)
        return self._connection.getresponse()

    def _call(
        self, method: str, route: str, **fields: str | bytes
    ) -> tuple[dict[str, Any], bytes]:
        try:
            response = self._send(method, f"/v1/{route}", fields)
            body = response.read()
        except BaseException as error:
            self.close()  # That cancels the request, after Ctrl-C too.
            if not isinstance(error, OSError | http.client.HTTPException):
                raise
            message = f"no answer from a server at {self._path}: {error}"
            raise Error(message, "communication") from error
        answer = json.loads(response.getheader("Strake-Report") or body)
        if "error" in answer:
            raise error_for(answer["error"]["code"], answer["error"]["message"])
        return answer, body

    def add(
        self,
        matrix: Any,
        *,
        near_nullspace: Any = None,
        complex: bool = False,
        **options: Any,
    ) -> "RemoteSystem":
        """From a path, a generator's name or a SciPy matrix. It is set up at once."""
        fields = {"matrix": _file_of(matrix)}
        if complex:
            fields["complex"] = "true"
        if near_nullspace is not None:
            fields["near_nullspace"] = _file_of(near_nullspace)
        text = json.dumps(options, default=str)
        return RemoteSystem(
            self, self._call("POST", "systems", options=text, **fields)[0]
        )

    def status(self) -> dict[str, Any]:
        return self._call("GET", "status")[0]

    def stop(self) -> None:
        self._call("POST", "stop")

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> "Client":  # noqa: PYI034 - Self needs Python 3.11
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class RemoteSystem:
    """A system that a server holds until it is deleted."""

    def __init__(self, client: Client, description: dict[str, Any]) -> None:
        self._client = client
        self.id: str = description["id"]
        self.shape: tuple[int, int] = (description["rows"], description["cols"])
        self.dtype = np.dtype(description["scalar"])
        self.report: dict[str, Any] = {}

    def _raw(self, given: Any, name: str, rows: int) -> tuple[bytes, tuple[int, ...]]:
        try:
            array = as_columns(given, self.dtype, name)
            if len(array) != rows:
                raise ValueError(f"{name} has {len(array)} rows, and must have {rows}")
        except (TypeError, ValueError) as error:
            raise error_for("invalid_argument", str(error)) from error
        return array.tobytes(order="F"), array.shape[1:]

    def solve(self, b: Any, x0: Any = None) -> Any:
        """Returns x, or raises NotConverged."""
        rhs, columns = self._raw(b, "b", self.shape[0])
        guess = {} if x0 is None else {"x0": self._raw(x0, "x0", self.shape[1])[0]}
        route = f"systems/{self.id}/solve?encoding=raw"
        self.report, body = self._client._call("POST", route, rhs=rhs, **guess)
        x = np.frombuffer(bytearray(body), self.dtype)
        x = x.reshape((self.shape[1], *columns), order="F")
        if self.report["status"] != "converged":
            message = f"{self.report['status']}: {self.report['message']}"
            raise NotConverged(message, x, self.report)
        return x

    def set_values(self, matrix: Any) -> None:
        """From a path or a SciPy matrix, with the same pattern."""
        self._client._call("PUT", f"systems/{self.id}/values", values=_file_of(matrix))

    def delete(self) -> None:
        self._client._call("DELETE", f"systems/{self.id}")
