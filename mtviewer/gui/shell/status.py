"""The status bar: what is being done, how far it is, and Cancel."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QPushButton, QSizePolicy, QStatusBar

from mtviewer.gui.jobs import Jobs
from mtviewer.gui.style import plain_label, set_tooltip

_POLL_MS = 120
_MESSAGE_MS = 8000


def progress_of(watched: Sequence[Jobs]) -> tuple[str, int, int]:
    """Words for what these jobs are doing, or none, with the steps done and in all."""
    statuses = [job.status for jobs in watched for job in jobs.loud.values()]
    stage, done, total = next((status for status in statuses if status[0]), ("Working", 0, 0))
    text = f"{stage}  {done:,} / {total:,}" if total else f"{stage}…"
    return text if statuses else "", done, total


class StatusBar(QStatusBar):
    """It polls, so a job may report as often as it likes, and one that ends at once never flickers."""

    cancel_requested = Signal()
    polled = Signal()

    def __init__(self) -> None:
        super().__init__(sizeGripEnabled=False)
        self.label = plain_label(role="status")
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.bar = QProgressBar(textVisible=False, maximum=1000)
        self.bar.setFixedWidth(200)
        self.cancel = QPushButton("Cancel")
        set_tooltip(self.cancel, "Stop the work in progress (Esc).")
        self.cancel.clicked.connect(self.cancel_requested)
        self.back = QPushButton()
        set_tooltip(self.back, "Return to where you followed the link (Alt+Left).")
        self.addWidget(self.label, 1)
        self.addPermanentWidget(self.bar)
        self.addPermanentWidget(self.cancel)
        self.addPermanentWidget(self.back)
        self.back.hide()
        self.setFixedHeight(self.fontMetrics().height() + 14)
        self._watched: list[Jobs] = []
        self._message = ""
        self._poll = QTimer(self, interval=_POLL_MS)
        self._poll.timeout.connect(self._show_progress)
        self._expiry = QTimer(self, interval=_MESSAGE_MS, singleShot=True)
        self._expiry.timeout.connect(lambda: self.say(""))
        self._show_progress()

    def watch(self, jobs: Jobs) -> None:
        self._watched.append(jobs)
        jobs.started.connect(self._wake)

    def say(self, message: str) -> None:
        """Show a message for a while, whenever no work is in progress."""
        self._message = message
        if message:
            self._expiry.start()
        self._show_progress()

    def _wake(self) -> None:
        if not self._poll.isActive():
            self._poll.start()

    def _show_progress(self) -> None:
        text, done, total = progress_of(self._watched)
        self.label.setText(text or self._message)
        self.bar.setValue(min(1000 * done // total, 1000) if total else 0)
        self.bar.setVisible(total > 0)
        self.cancel.setVisible(bool(text))
        self.polled.emit()
        if not text:
            self._poll.stop()
