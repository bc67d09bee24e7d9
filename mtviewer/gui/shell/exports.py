"""Taking results out of the window, as files or as a command."""

import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication

from mtviewer.gui.exporting import AnyExport, Export
from mtviewer.gui.jobs import Job
from mtviewer.gui.shell.dialogs import PictureDialog

if TYPE_CHECKING:
    from mtviewer.gui.shell.window import Window

CHANNEL = "export"
"""How the name of an export's channel starts. Exports to different files do not supersede each other."""


def run(window: Window, export: AnyExport) -> None:
    """Ask how and where, and write in a job."""
    title, files = f"Export: {export.label}", window.dialogs
    write = _writer(window, title, export)
    if write is None:
        return
    path = (
        files.new_file(title, export.file_name, export.suffixes) if export.suffixes else files.folder(title)
    )
    if path is None:
        return

    def work(job: Job) -> object:
        job.stage(f"Saving {path.name}")
        return write(path, job)

    def done(remark: object) -> None:
        window.status.say(f"Saved {path}")
        if remark and isinstance(remark, str) and window.workspace:
            window.workspace.banner.say(remark, is_error=False, can_retry=False)

    window.jobs.run(f"{CHANNEL} {path}", work, done)


def _writer(window: Window, title: str, export: AnyExport) -> Callable[[Path, Job], object] | None:
    if isinstance(export, Export):
        return export.write
    choice = PictureDialog(window, title, export.size).choose()
    return (lambda path, job: export.write(path, *choice, job)) if choice else None


def copy_command(window: Window) -> None:
    arguments = window.workspace.command() if window.workspace else []
    if not arguments:
        window.status.say("No command reproduces this view.")
        return
    words = ["mtviewer", *map(str, arguments)]
    command = subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
    QApplication.clipboard().setText(command)
    window.status.say(f"Copied: {command}")
