"""Text, buttons, and ways to put widgets side by side."""

import itertools
from collections.abc import Callable, Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QTabBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from mtviewer.gui.exporting import Exportable
from mtviewer.gui.style import named, set_icon, set_tooltip

_serials = itertools.count()


class _Text(QLabel):
    role = ""

    def __init__(self, text: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setProperty("role", self.role)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setMinimumWidth(40)  # or one long file name would widen the window
        self.setText(text)


class Headline(_Text):
    """The sentence that states a finding."""

    role = "headline"


class Note(_Text):
    role = "note"


class ErrorLine(_Text):
    role = "error"


class Readout(_Text):
    """A line that floats beside the pointer."""

    role = "readout"

    def __init__(self, parent: QWidget) -> None:
        super().__init__()
        self.setParent(parent)
        self.setWordWrap(False)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def show_at(self, text: str, pointer: QPoint) -> None:
        self.setText(text)
        self.adjustSize()
        parent = self.parentWidget()
        assert parent
        left = min(pointer.x() + 14, parent.width() - self.width() - 4)
        above = pointer.y() - self.height() - 10
        self.move(max(left, 0), above if above >= 0 else pointer.y() + 22)
        self.setVisible(bool(text))
        self.raise_()


class Viewport(QWidget, Exportable):
    """A named picture that takes the room it is given, and reads out what is under the pointer."""

    def __init__(self, name: str, least_size: tuple[int, int] = (140, 100)) -> None:
        super().__init__()
        self.name = name
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(*least_size)
        self.setMouseTracking(True)
        self.readout = Readout(self)

    @property
    def is_blank(self) -> bool:
        raise NotImplementedError

    def clear(self) -> None:
        """Show nothing, and hold nothing."""
        raise NotImplementedError


def button(text: str, tooltip: str, on_click: Callable[[], object], icon: str | None = None) -> QPushButton:
    widget = QPushButton(text.replace("&", "&&"))
    set_tooltip(widget, tooltip)
    if icon:
        set_icon(widget, icon)
    widget.clicked.connect(lambda: on_click())
    return widget


def icon_button(icon: str, tooltip: str, on_click: Callable[[], object]) -> QToolButton:
    widget = QToolButton()
    widget.setAccessibleName(tooltip)
    set_tooltip(widget, tooltip)
    set_icon(widget, icon)
    widget.clicked.connect(lambda: on_click())
    return widget


def _fill(layout: QBoxLayout, widgets: Sequence[QWidget], direction: Qt.Orientation) -> QWidget:
    box = QWidget()
    box.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(8 if direction == Qt.Orientation.Horizontal else 0)
    for widget in widgets:
        inner = widget.layout()
        wants = widget.sizePolicy().expandingDirections()
        if inner and not widget.property("control"):
            wants |= inner.expandingDirections()
        sideways = direction == Qt.Orientation.Horizontal and isinstance(widget, _Text)
        layout.addWidget(widget, int(bool(wants & direction) or sideways))
    return box


def row(*widgets: QWidget) -> QWidget:
    """Views, sliders and text share the width. The rest keep their own."""
    return _fill(QHBoxLayout(), widgets, Qt.Orientation.Horizontal)


def column(*widgets: QWidget) -> QWidget:
    """Views share the height. The rest keep their own."""
    return _fill(QVBoxLayout(), widgets, Qt.Orientation.Vertical)


def padded(widget: QWidget) -> QWidget:
    holder = row(widget)
    holder.setContentsMargins(14, 4, 14, 8)
    return holder


def tab_strip(tabs: QTabBar) -> QFrame:
    strip = named(QFrame(), "tabs")
    layout = QHBoxLayout(strip)
    layout.setContentsMargins(8, 0, 8, 0)
    layout.addWidget(tabs)
    return strip


def split(*widgets: QWidget, vertical: bool = False, shares: Sequence[float] = ()) -> QSplitter:
    """Parts whose borders the user can drag. `shares` are their first sizes, in any unit."""
    splitter = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    splitter.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
    splitter.setProperty("serial", next(_serials))  # Qt reorders children as they come to the front
    splitter.setChildrenCollapsible(False)
    splitter.setOpaqueResize(False)
    splitter.setHandleWidth(1)
    for widget in widgets:
        splitter.addWidget(widget)
    shares = shares or [1] * len(widgets)
    splitter.setSizes([round(10_000 * share / sum(shares)) for share in shares])
    return splitter
