"""Shows a chart that a worker thread has drawn."""

import numpy as np
from matplotlib.figure import Figure
from PySide6.QtCore import QEvent, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent, QShowEvent

from mtviewer.arrays import Array
from mtviewer.gui.exporting import AnyExport, Export, PictureExport, file_name, titled
from mtviewer.gui.jobs import Jobs
from mtviewer.gui.style import current_theme, qcolour, themes
from mtviewer.gui.widgets.layout import Viewport
from mtviewer.render.chart import Chart, Drawing, Marks, draw_chart, save_chart
from mtviewer.render.formats import FIGURE_SUFFIXES

_REACH = 24
"""How many pixels from a mark still count as on it."""


class ChartView(Viewport):
    clicked = Signal(str, int)
    """The name of the marks, and the index among them."""

    def __init__(self, name: str = "chart") -> None:
        super().__init__(name)
        self.chart: Chart | None = None
        self._jobs = Jobs(self)
        self._requested: object = None
        self._drawn: Chart | None = None
        self._drawing: Drawing | None = None
        self._picture = QImage()
        self._ring: QPointF | None = None
        themes.changed.connect(self._redraw)

    def show_chart(self, chart: Chart | None) -> None:
        self.chart = chart
        if chart is None:
            self._jobs.cancel("draw")
            self._requested = self._drawn = self._drawing = self._ring = None
            self._picture = QImage()
            self.update()
        self._redraw()

    @property
    def is_blank(self) -> bool:
        return self.chart is None

    def clear(self) -> None:
        self.show_chart(None)

    @property
    def figure(self) -> Figure | None:
        return self._drawing.figure if self._drawing else None

    def image(self) -> Array:
        """What is drawn, as bytes (H, W, 3)."""
        return self._drawing.pixels[..., :3] if self._drawing else np.zeros((0, 0, 3), np.uint8)

    def place(self, name: str, index: int) -> QPointF:
        """Where a mark is in the widget."""
        assert self._drawing
        places = next(places for marks, places in self._drawing.marks if marks.name == name)
        return QPointF(*places[index] / self._picture.devicePixelRatio())

    def exports(self) -> list[AnyExport]:
        chart, label = self.chart, titled(self.name)
        if chart is None:
            return []
        picture = PictureExport(
            label,
            file_name(self.name, ".png"),
            FIGURE_SUFFIXES,
            (1600, 1000),
            lambda path, size, theme, _: save_chart(chart, path, size, theme),
        )
        numbers = Export(
            f"{label}, as numbers",
            file_name(self.name, ".csv"),
            (".csv",),
            lambda path, _: save_chart(chart, path),
        )
        return [picture, numbers] if chart.columns else [picture]

    def sizeHint(self) -> QSize:
        return QSize(360, 220)

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), qcolour("background"))
            if self._drawing:
                painter.drawImage(0, 0, self._picture)
            if self._ring is not None:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(qcolour("text"), 1.5))
                painter.drawEllipse(self._ring, 6, 6)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        found = self._mark_at(event.position())
        self._ring = found[2] if found else None
        self.readout.show_at(found[0].label(found[1]) if found else "", event.position().toPoint())
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._drawn is not self.chart:  # the marks in sight are an older chart's, and mean other things
            return
        if event.button() == Qt.MouseButton.LeftButton and (found := self._mark_at(event.position())):
            self.clicked.emit(found[0].name, found[1])

    def leaveEvent(self, event: QEvent) -> None:
        self._ring = None
        self.readout.hide()
        self.update()

    def _mark_at(self, pointer: QPointF) -> tuple[Marks, int, QPointF] | None:
        density, best, found = self._picture.devicePixelRatio(), float(_REACH), None
        for marks, places in self._drawing.marks if self._drawing else ():
            distances = np.hypot(*(places / density - (pointer.x(), pointer.y())).T)
            if (distances < best).any():
                index = int(np.nanargmin(distances))
                best, found = distances[index], (marks, index, QPointF(*places[index] / density))
        return found

    def _redraw(self) -> None:
        chart, theme, density = self.chart, current_theme(), self.devicePixelRatioF()
        size = round(self.width() * density), round(self.height() * density)
        if chart and self.isVisible() and self._requested != (chart, size, theme):
            self._requested = chart, size, theme
            self._jobs.preview(
                "draw",
                lambda _: draw_chart(chart, size, density, theme),
                lambda drawn: self._show(chart, drawn, density),
            )

    def _show(self, chart: Chart, drawing: Drawing, density: float) -> None:
        height, width, _ = drawing.pixels.shape
        self._picture = QImage(drawing.pixels.data, width, height, QImage.Format.Format_RGBX8888).copy()
        self._picture.setDevicePixelRatio(density)
        self._drawn, self._drawing, self._ring = chart, drawing, None
        self.update()
