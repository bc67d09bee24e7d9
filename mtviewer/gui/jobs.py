"""Runs work in threads, and hands the results to the window's thread."""

import logging
import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from mtviewer.errors import Cancelled, explain
from mtviewer.progress import Progress

Callback = Callable[[Any], object]

_NICENESS = 10
_log = logging.getLogger(__name__)


def failure_message(error: BaseException) -> str:
    """What to tell the user. A fault of the program is also logged with its traceback."""
    message = explain(error)
    if message is None:
        _log.error("Unexpected error", exc_info=error)
        return f"Unexpected error ({type(error).__name__}: {error}). The details are in the terminal."
    return message


class Job(Progress):
    """One request. Its work sees it as a `Progress` that can also deliver partial results."""

    def __init__(
        self,
        work: Callable[[Job], Any],
        done: Callback,
        partial: Callback | None,
        failed: Callback,
        wake: Callable[[], None],
        loud: bool,
    ) -> None:
        super().__init__(self._report)
        self.loud = loud
        self.status = "", 0, 0
        self.ended = False
        self.thread = threading.Thread(target=self._run, name="mtviewer-job")
        self._work, self._on_done, self._on_partial, self._on_failure = work, done, partial, failed
        self._wake = wake
        self._outbox: deque[tuple[Callback, Any, bool]] = deque()

    def deliver(self, result: Any, latest_only: bool = False) -> None:
        """Show a partial result. With `latest_only`, it is skipped if the next such one is already there."""
        self.check()
        if self._on_partial:
            self._outbox.append((self._on_partial, result, latest_only))
            self._wake()

    def hand_over(self) -> None:
        """Call back with what has arrived, unless the job has been cancelled."""
        for _ in range(len(self._outbox)):
            if self.cancelled or not self._outbox:
                return
            callback, result, latest_only = self._outbox.popleft()
            if latest_only and self._outbox and self._outbox[0][2]:
                continue
            try:
                callback(result)
            except Exception as error:
                self._on_failure(failure_message(error))

    def _report(self, stage: str, done: int, total: int) -> None:
        self.status = stage, done, total

    def _run(self) -> None:
        if self.loud and sys.platform == "linux":
            os.nice(_NICENESS)  # of this thread and those that it starts, so that drawing goes first
        try:
            self._outbox.append((self._on_done, self._work(self), False))
        except Cancelled:
            pass
        except Exception as error:
            if not self.cancelled:
                self._outbox.append((self._on_failure, failure_message(error), False))
        finally:
            self.ended = True
            self._wake()


class Jobs(QObject):
    """Named channels. Each runs one job at a time, and keeps only the newest request waiting."""

    started = Signal()
    failed = Signal(str, object)
    """The message, and the control that it belongs beside, for a job without a `failed` callback."""
    _woken = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.endless = False
        """Set while an animation plays, so that nobody waits for these jobs to end."""
        self._running: dict[str, Job] = {}
        self._waiting: dict[str, Job] = {}
        self._closed = False
        self._woken.connect(self._collect, Qt.ConnectionType.QueuedConnection)

    def run[Result](
        self,
        channel: str,
        work: Callable[[Job], Result],
        done: Callable[[Result], object],
        partial: Callback | None = None,
        failed: Callable[[str], object] | None = None,
        beside: QWidget | None = None,
    ) -> None:
        """Do this with a progress bar. What the channel was doing is cancelled, and never shows."""
        self.cancel(channel)
        failed = failed or (lambda message: self.failed.emit(message, beside))
        self._request(channel, Job(work, done, partial, failed, self._woken.emit, loud=True))

    def preview[Result](
        self, channel: str, work: Callable[[Job], Result], done: Callable[[Result], object]
    ) -> None:
        """Do this quietly, after the running job has shown its result. A stream of requests cannot starve."""
        job = Job(
            work, done, None, lambda message: self.failed.emit(message, None), self._woken.emit, loud=False
        )
        self._request(channel, job)

    def cancel(self, channel: str) -> None:
        self._waiting.pop(channel, None)
        if channel in self._running:
            self._running[channel].cancel()

    def running(self, channel: str) -> bool:
        job = self._waiting.get(channel) or self._running.get(channel)
        return job is not None and not job.cancelled

    @property
    def loud(self) -> dict[str, Job]:
        """The jobs that the status bar shows, by channel."""
        newest = self._running | self._waiting
        return {channel: job for channel, job in newest.items() if job.loud and not job.cancelled}

    @property
    def busy(self) -> bool:
        return bool(self._running or self._waiting) and not self.endless

    def close(self) -> None:
        """Cancel everything, and take no more requests."""
        self._closed = True
        for channel in [*self._running, *self._waiting]:
            self.cancel(channel)

    def join(self) -> None:
        for job in self._running.values():
            job.thread.join()
        self._running.clear()

    def _request(self, channel: str, job: Job) -> None:
        if not self._closed:
            self._waiting[channel] = job
            self._start(channel)
            self.started.emit()

    def _start(self, channel: str) -> None:
        if channel not in self._running and channel in self._waiting:
            self._running[channel] = job = self._waiting.pop(channel)
            job.thread.start()

    def _collect(self) -> None:
        for channel, job in list(self._running.items()):
            if job.ended and self._running.get(channel) is job:
                job.thread.join()
                del self._running[channel]
            job.hand_over()
            self._start(channel)
