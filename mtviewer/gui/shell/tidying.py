"""Gives memory back to the system once the window has been idle for a moment."""

import gc
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from mtviewer import memory
from mtviewer.gui.jobs import Jobs

IDLE_MS = 2000
"""Sooner, the next step of a slider would have to fetch the same pages again."""


class Tidier(QObject):
    def __init__(self, parent: QObject, is_busy: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._is_busy, self._jobs = is_busy, Jobs(self)
        self._timer = QTimer(self, interval=IDLE_MS, singleShot=True)
        self._timer.timeout.connect(self._tidy)

    def watch(self, jobs: Jobs) -> None:
        jobs.started.connect(self._timer.start)

    def _tidy(self) -> None:
        if self._is_busy():
            self._timer.start()
            return
        gc.collect()  # a cancelled job's traceback holds its arrays in a cycle
        self._jobs.preview("release", lambda _: memory.release(), lambda _: None)
