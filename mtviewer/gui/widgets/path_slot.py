"""A place for one input file or folder."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QFileDialog, QFrame, QHBoxLayout, QSizePolicy

from mtviewer.gui.drops import dropped_paths
from mtviewer.gui.style import named, plain_label, set_tooltip
from mtviewer.gui.widgets.controls import Control
from mtviewer.gui.widgets.layout import icon_button


def file_filter(name: str, suffixes: Iterable[str]) -> str:
    """A kind of file, as Qt's dialogs name it."""
    return f"{name} ({' '.join(f'*{suffix}' for suffix in sorted(suffixes))})"


class PathSlot(Control):
    """The user chooses, drops or clears a path. `formats` is a file dialog's filter."""

    def __init__(
        self, label: str, tooltip: str, placeholder: str = "", formats: str = "", folders: bool = True
    ) -> None:
        super().__init__(label, tooltip)
        self.setAcceptDrops(True)
        self._placeholder, self._formats = placeholder, formats
        self.detail = plain_label(role="value")
        self._header.addWidget(self.detail)
        self.name = plain_label()
        self.name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._clear = icon_button("mdi6.close", "Clear", lambda: self._edit(None))
        slot = named(QFrame(), "slot")
        inside = QHBoxLayout(slot)
        inside.setContentsMargins(7, 1, 1, 1)
        inside.setSpacing(0)
        inside.addWidget(self.name, 1)
        inside.addWidget(self._clear)
        inside.addWidget(icon_button("mdi6.file-outline", f"{label}: choose a file", self.choose_file))
        if folders:
            inside.addWidget(
                icon_button("mdi6.folder-outline", f"{label}: choose a folder", self.choose_folder)
            )
        self._layout.insertWidget(1, slot)
        self._display()

    def set_detail(self, text: str) -> None:
        """Say what was found there."""
        self.detail.setText(text)

    def set_placeholder(self, text: str) -> None:
        self._placeholder = text
        self._display()

    def choose_file(self) -> None:
        formats = ";;".join(filter(None, [self._formats, "All files (*)"]))
        self._chosen(QFileDialog.getOpenFileName(self, self.label.text(), self._start, formats)[0])

    def choose_folder(self) -> None:
        self._chosen(QFileDialog.getExistingDirectory(self, self.label.text(), self._start))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = dropped_paths(event)
        event.accept()
        if len(paths) == 1:
            self._chosen(str(paths[0]))
        else:
            self.set_error("Drop one file, or the folder that holds these.")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._display()

    @property
    def _start(self) -> str:
        return str(self._value.parent) if self._value else ""

    def _chosen(self, name: str) -> None:
        if name:  # also when it is the same path, since the user may have mended the file
            self.set_value(Path(name))
            self.changed.emit(self._value)

    def _display(self) -> None:
        self._clear.setVisible(self._value is not None)
        self.name.setEnabled(self._value is not None)
        room = self.width() - (92 if self._value else 68)
        text = self._value.name if self._value else self._placeholder
        self.name.setText(self.name.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, room))
        set_tooltip(self.name, str(self._value or ""))
