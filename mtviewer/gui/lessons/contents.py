"""The list of lessons, with the steps of the one that is open."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from mtviewer.gui.style import plain_label, qcolour
from mtviewer.lessons.parts.lesson import Lesson


class Contents(QWidget):
    chosen = Signal(str, int)

    def __init__(self, lessons: Sequence[Lesson[Any]]) -> None:
        super().__init__()
        self.lessons: dict[str, _Line] = {}
        self.steps: dict[tuple[str, int], _Line] = {}
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 4)
        layout.setSpacing(0)
        for number, lesson in enumerate(lessons, 1):
            self.lessons[lesson.name] = self._line(f"{number}", lesson.title, lesson.name, 0)
            layout.addWidget(self.lessons[lesson.name])
            for index, step in enumerate(lesson.steps):
                self.steps[lesson.name, index] = self._line("", step.title, lesson.name, index)
                layout.addWidget(self.steps[lesson.name, index])

    def mark(self, name: str, step: int) -> None:
        for place, line in self.steps.items():
            line.setVisible(place[0] == name)
            line.setChecked(place == (name, step))

    def _line(self, number: str, text: str, name: str, step: int) -> _Line:
        line = _Line(number, text)
        line.clicked.connect(lambda: self.chosen.emit(name, step))
        return line


class _Line(QAbstractButton):
    """A button whose text wraps: a lesson if it has a number, and otherwise a step."""

    def __init__(self, number: str, text: str) -> None:
        super().__init__(checkable=not number, autoExclusive=not number)
        self.setAccessibleName(text)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(4 if number else 12, 4, 2, 4)
        mark = plain_label(number, "value")
        mark.setFixedWidth(self.fontMetrics().horizontalAdvance("0") + 2)
        layout.addWidget(mark, 0, Qt.AlignmentFlag.AlignTop)
        layout.addWidget(plain_label(text, "" if number else "value", wrap=True), 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(qcolour("accent") if self.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(
                qcolour("selection" if self.isChecked() else "rail" if self.underMouse() else "surface")
            )
            painter.drawRoundedRect(self.rect(), 5, 5)
