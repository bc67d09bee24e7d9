"""One object that carries a long job's progress out and its cancellation in."""

import threading
from collections.abc import Callable

from mtviewer.errors import Cancelled

Listener = Callable[[str, int, int], None]


class Progress:
    """Tells `listener(stage, done, total)` how far a job is, from any thread. A total of 0 means unknown.

    Every call raises `Cancelled` once `cancel` has been called.
    """

    def __init__(self, listener: Listener | None = None) -> None:
        self._listener = listener
        self._cancelled = threading.Event()
        self._lock = threading.Lock()
        self._stage, self._done, self._total = "", 0, 0

    def stage(self, name: str, total: int = 0) -> None:
        """Begin a stage of `total` steps."""
        with self._lock:
            self._stage, self._done, self._total = name, 0, total
        self.advance(0)

    def advance(self, steps: int = 1) -> None:
        self.check()
        if self._listener:
            with self._lock:
                self._done += steps
                self._listener(self._stage, self._done, self._total)

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def quiet(self) -> Progress:
        """For an inner job: it is cancelled with this one, but reports nothing."""
        inner = Progress()
        inner._cancelled = self._cancelled
        return inner


SILENT = Progress()
"""The default of long functions. Never cancel it."""
