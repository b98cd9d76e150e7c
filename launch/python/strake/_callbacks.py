"""Python functions that the library calls, and Ctrl-C while it works."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ._arrays import view
from ._c import Apply, Monitor, StopCheck
from ._errors import Error, InputError
from ._library import Lock
from ._scalars import as_array


class Callbacks:
    """Keeps one solver's callbacks alive, and holds what they raise until it returns."""

    def __init__(self) -> None:
        self._alive: list[Any] = []
        self._raised: BaseException | None = None
        self._is_interrupted = False
        self._running: contextlib.ExitStack | None = None
        self._lock = Lock()

    def hold(self, lock: Lock) -> None:
        """Takes the lock of the solver's context for this call, and for each later one."""
        assert self._running is not None
        self._running.enter_context(lock)
        self._lock = lock

    def linear_map(
        self, given: Any, arrays: Any, size: int, dtype: np.dtype[Any]
    ) -> Any:
        """Makes a C callback from a function, or from anything that has @."""
        if not callable(given) and not hasattr(given, "__matmul__"):
            raise TypeError(f"a {type(given).__name__} is no function and no matrix")

        def apply(_: int | None, x: int | None, y: int | None) -> int:
            try:
                operand = view(arrays, x, size, dtype).copy()
                result = given(operand) if callable(given) else given @ operand
                result = as_array(result, "the callback's result").reshape(size)
                arrays.copyto(view(arrays, y, size, dtype), result)
            except BaseException as error:  # noqa: BLE001 - none may cross into C
                self._raised = error
                return 1
            return 0

        self._alive.append(Apply(apply))
        return self._alive[-1]

    def monitor(self, given: Callable[[int, float], object] | None) -> Any:
        def watch(_: int | None, iteration: int, residual: float) -> int:
            try:
                stops = given is not None and bool(given(iteration, residual))
            except BaseException as error:  # noqa: BLE001 - none may cross into C
                self._raised = error
                return -1
            return int(stops or self._is_interrupted)

        return Monitor(watch)

    def stop_check(self) -> Any:
        """Makes a C callback that stops a set-up after Ctrl-C."""
        self._alive.append(StopCheck(lambda _: int(self._is_interrupted)))
        return self._alive[-1]

    def note_interruption(self, *_: Any) -> None:
        self._is_interrupted = True

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Wraps each call of the solver, so that its callbacks cannot use or close it."""
        with self._lock:
            if self._running is not None:
                message = "a solver was called from its own callback"
                raise InputError(message, "invalid_argument")
            try:
                with (
                    contextlib.ExitStack() as self._running,
                    self._deferring_exceptions(),
                ):
                    yield
            finally:
                self._running = None

    @contextlib.contextmanager
    def _deferring_exceptions(self) -> Iterator[None]:
        """Defers SIGINT, since ctypes would swallow it on the way into a callback."""
        is_main = threading.current_thread() is threading.main_thread()
        usual = signal.getsignal(signal.SIGINT) if is_main else None
        if callable(usual):
            signal.signal(signal.SIGINT, self.note_interruption)
        try:
            yield
        except Error as error:
            if self._raised is None or error.code != "callback":
                raise
            raise error from self._raised
        finally:
            raised, self._raised = self._raised, None
            is_interrupted, self._is_interrupted = self._is_interrupted, False
            if callable(usual):
                signal.signal(signal.SIGINT, usual)
                if is_interrupted:
                    usual(signal.SIGINT, None)
            if raised is not None and not isinstance(raised, Exception):
                raise raised
