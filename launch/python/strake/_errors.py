"""The exceptions."""

from typing import Any


class Error(Exception):
    """A failure, the same on every rank. `code` names its kind."""

    def __init__(self, message: str, code: str = "internal") -> None:
        super().__init__(message)
        self.code = code


class InputError(Error, ValueError):
    """A bad argument, option, matrix or vector."""


class NotConverged(Error):
    """The best iterate, `x`, has not passed the tests of docs/accuracy.md."""

    def __init__(
        self, message: str, x: Any = None, report: dict[str, Any] | None = None
    ) -> None:
        super().__init__(message, "not_converged")
        self.x = x
        self.report = report


def error_for(code: str, message: str) -> Error:
    return (InputError if code.startswith("invalid_") else Error)(message, code)
