"""Shows a board of pictures."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QImage, QMouseEvent, QPainter, QPaintEvent, QPen

from mtviewer.arrays import Array
from mtviewer.gui.exporting import AnyExport, PictureExport, file_name, titled
from mtviewer.gui.style import qcolour, themes
from mtviewer.gui.widgets.layout import Viewport
from mtviewer.gui.widgets.legend import write_centred
from mtviewer.render.board import (
    BAR,
    BLOCKY,
    GAP,
    Board,
    Place,
    Reel,
    bar_words,
    lay_out,
    save_board,
    save_reel,
    snug_size,
)
from mtviewer.render.formats import ANIMATION_SUFFIXES, FIGURE_SUFFIXES


def _image(pixels: Array) -> QImage:
    height, width, _ = pixels.shape
    return QImage(pixels.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()


class PictureView(Viewport):
    pressed = Signal(str, QPointF)
    dragged = Signal(str, QPointF)
    """The name of the tile that is held, and the pointer's place in its pixels."""

    def __init__(self, name: str = "pictures") -> None:
        super().__init__(name)
        self.scene: Board | None = None
        self.animation: Reel | None = None
        self._held: Place | None = None
        themes.changed.connect(self.update)

    def show_scene(self, scene: Board) -> None:
        self.scene = scene
        self.update()

    @property
    def is_blank(self) -> bool:
        return self.scene is None

    def clear(self) -> None:
        self.scene = self.animation = self._held = None
        self.update()

    def places(self) -> list[Place]:
        return (
            lay_out(self.scene, self.width(), self.height(), self.fontMetrics().height())
            if self.scene
            else []
        )

    def exports(self) -> list[AnyExport]:
        board, animation, label = self.scene, self.animation, titled(self.name)
        if board is None:
            return []
        still = PictureExport(
            label,
            file_name(self.name, ".png"),
            FIGURE_SUFFIXES,
            snug_size(board, 2000),
            lambda path, size, theme, _: save_board(board, path, size, theme),
        )
        if animation is None:
            return [still]
        moving = PictureExport(
            f"{label}, as an animation",
            file_name(self.name, ".mp4"),
            ANIMATION_SUFFIXES,
            snug_size(board, 1280),
            lambda path, size, theme, job: save_reel(animation, path, size, theme, job),
        )
        return [still, moving]

    def sizeHint(self) -> QSize:
        return QSize(500, 300)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), qcolour("background"))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place in self.places():
                self._paint_picture(painter, place)
                self._paint_words(painter, place)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = self._place_at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and place and place.tile.name:
            self._held = place
            self.pressed.emit(place.tile.name, _within(place, event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held:
            self.dragged.emit(self._held.tile.name, _within(self._held, event.position()))
            return
        place, words = self._place_at(event.position()), ""
        self.setCursor(
            Qt.CursorShape.OpenHandCursor if place and place.tile.name else Qt.CursorShape.ArrowCursor
        )
        if place and place.tile.read_out:
            pixel = _within(place, event.position())
            words = place.tile.read_out(int(pixel.x()), int(pixel.y())).strip()
        self.readout.show_at(words, event.position().toPoint())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None

    def leaveEvent(self, event: QEvent) -> None:
        self.readout.hide()

    def _place_at(self, pointer: QPointF) -> Place | None:
        for place in self.places():
            if (
                0 <= pointer.x() - place.left < place.width - 0.01
                and 0 <= pointer.y() - place.top < place.height - 0.01
            ):
                return place
        return None

    def _paint_picture(self, painter: QPainter, place: Place) -> None:
        tile, box = place.tile, QRectF(*place[1:])
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, max(tile.pixels.shape) > BLOCKY)
        painter.drawImage(box, _image(tile.pixels))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(qcolour("line"), 1) if tile.border is None else QPen(qcolour(tile.border), 3))
        painter.drawRect(box)
        if tile.divider is not None:
            x = box.left() + tile.divider * box.width()
            painter.setPen(QPen(QColor(0, 0, 0, 110), 1))
            painter.setBrush(QColor("white"))
            painter.drawRect(QRectF(x - 1.5, box.top(), 3, box.height()))
            painter.drawEllipse(QPointF(x, box.center().y()), 7, 7)

    def _paint_words(self, painter: QPainter, place: Place) -> None:
        tile, left, top, width, height = place
        line = self.fontMetrics().height()
        below, font = QRectF(left - GAP / 2, top + height + 4, width + GAP, line), QFont(self.font())
        font.setBold(True)
        painter.setFont(font)
        write_centred(painter, below.translated(0, -height - line - 7), tile.title, "text")
        painter.setFont(self.font())
        write_centred(painter, below, tile.note, "muted")
        if tile.scale:
            bar = QRectF(left + width / 3, below.center().y() - BAR / 2, width / 3, BAR)
            painter.drawImage(bar, _image(tile.scale.table()[None, :, :3]))
            painter.setPen(qcolour("muted"))
            low, high = bar_words(tile.scale)
            painter.drawText(QRectF(left, below.top(), width / 3 - 6, line), Qt.AlignmentFlag.AlignRight, low)
            painter.drawText(
                QRectF(bar.right() + 6, below.top(), width / 3, line), Qt.AlignmentFlag.AlignLeft, high
            )


def _within(place: Place, pointer: QPointF) -> QPointF:
    return (pointer - QPointF(place.left, place.top)) * (len(place.tile.pixels) / place.height)
