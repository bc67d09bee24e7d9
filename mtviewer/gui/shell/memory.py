"""What the window remembers from one run to the next."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSettings, QSize
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

_MOST_RECENT = 10
_FIRST_SIZE = QSize(1440, 900)
_FRAME = QSize(8, 44)
"""Room for a title bar, which would push the status bar off a small screen. Qt learns its size too late."""


def _text(key: str) -> Any:
    return property(lambda self: str(self._read(key) or ""), lambda self, text: self._write(key, text))


class Memory:
    """Without a store, nothing is remembered."""

    theme = _text("theme")
    folder = _text("folder")
    workspace = _text("workspace")

    def __init__(self, store: QSettings | None) -> None:
        self._store = store

    @property
    def recent(self) -> list[str]:
        names = self._read("recent") or []
        return [names] if isinstance(names, str) else names  # Qt reads a list of one back as its item

    def add_recent(self, path: Path) -> None:
        self._write("recent", list(dict.fromkeys([str(path), *self.recent]))[:_MOST_RECENT])

    def save_layout(self, window: QWidget, current: str, workspaces: Mapping[str, QWidget]) -> None:
        self.workspace = current
        self._write("geometry", window.saveGeometry())
        for key, workspace in workspaces.items():
            for name, splitter in _splitters(key, workspace):
                self._write(name, splitter.saveState())

    def restore_geometry(self, window: QWidget) -> None:
        room = QApplication.primaryScreen().availableSize() - _FRAME
        window.resize(_FIRST_SIZE.boundedTo(room))
        if isinstance(geometry := self._read("geometry"), QByteArray):
            window.restoreGeometry(geometry)

    def restore_splitters(self, key: str, workspace: QWidget) -> None:
        for name, splitter in _splitters(key, workspace):
            if isinstance(state := self._read(name), QByteArray):
                splitter.restoreState(state)

    def _read(self, key: str) -> Any:
        return self._store.value(key) if self._store else None

    def _write(self, key: str, value: object) -> None:
        if self._store:
            self._store.setValue(key, value)


def _splitters(key: str, workspace: QWidget) -> Iterator[tuple[str, QSplitter]]:
    """Named so that a state is not applied to a workspace whose layout has changed."""
    splitters = sorted(
        workspace.findChildren(QSplitter), key=lambda splitter: splitter.property("serial") or 0
    )
    for index, splitter in enumerate(splitters):
        yield f"{key}/{index} of {len(splitters)} {splitter.orientation().name} {splitter.count()}", splitter
