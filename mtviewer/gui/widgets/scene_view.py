"""The 3D view: panels under one camera, with captions, a colour bar and a read-out."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from mtviewer.arrays import Array
from mtviewer.gui.exporting import AnyExport, PictureExport, file_name, titled
from mtviewer.gui.style import current_theme, plain_label, themes
from mtviewer.gui.widgets.canvas import Canvas
from mtviewer.gui.widgets.layout import Viewport
from mtviewer.gui.widgets.legend import Caption, ColourBar, caption_height
from mtviewer.render import picking
from mtviewer.render.camera import Box, Camera, panel_boxes
from mtviewer.render.figures import save_animation, save_scene, snug_size
from mtviewer.render.formats import ANIMATION_SUFFIXES, FIGURE_SUFFIXES
from mtviewer.render.picking import Hit
from mtviewer.render.scene import Animation, Scene
from mtviewer.render.stage import Stage

_DEGREES_PER_PIXEL = 0.45
_ZOOM_STEP = 1.15
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_ZOOMS = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1}
_EMPTY = Scene(())


class SceneView(Viewport):
    """A drag turns the camera, or pans it with Shift or the middle button. The wheel zooms."""

    clicked = Signal(object)
    dragged = Signal(object)
    hovered = Signal(object)

    def __init__(self, name: str = "picture") -> None:
        super().__init__(name, (160, 160))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.scene: Scene | None = None
        self.animation: Animation | None = None
        self.camera = Camera()
        self.draggable: set[str] = set()
        """The names of the layers that a press drags, rather than turning the camera."""
        self.describe: Callable[[Hit], str] = lambda hit: picking.describe(self.scene or _EMPTY, hit)
        self.captions: list[Caption] = []
        # The legends lie over the canvas: to resize it for them would draw the scene twice.
        self._canvas = Canvas(self, self._arrange)
        self.colour_bar = ColourBar(self)
        self.colour_bar.hide()
        self.note = plain_label(role="corner")
        self.note.setParent(self)
        self._restored: Camera | None = None
        self._framed: object = None
        self._press = self._last = QPointF()
        self._held: Hit | None = None
        self._moved = False
        themes.changed.connect(self._restyle)

    def show_scene(self, scene: Scene | None) -> None:
        self.scene = scene
        if scene and scene.framing_key != self._framed:
            self.camera, self._framed = self._restored or Camera.framing(scene), scene.framing_key
        self.colour_bar.show_scene(scene or _EMPTY)
        self._place_legends()
        self._canvas.update()

    @property
    def is_blank(self) -> bool:
        return self.scene is None or not self.scene.panels

    def clear(self) -> None:
        self.animation = None
        self.show_scene(None)

    def set_camera(self, camera: Camera) -> None:
        self.camera, self._restored = camera, None
        self.readout.hide()
        self._canvas.update()

    def restore_camera(self, camera: Camera | None) -> None:
        """Use a project's camera in place of framing, until the user moves it or this is called with None."""
        self._restored = camera
        if camera:
            self.camera = camera
            self._canvas.update()

    @property
    def chosen_camera(self) -> Camera | None:
        """The camera for a project to keep, if there is one yet."""
        return self._restored if self._framed is None else self.camera

    def reset_camera(self) -> None:
        self.set_camera(Camera.framing(self.scene or _EMPTY))

    def image(self) -> Array:
        """The panels as drawn, as bytes (H, W, 3)."""
        return self._canvas.pixels()

    def place(self, panel: int, position: Array) -> QPointF:
        """Where a point of the scene is in the widget."""
        return QPointF(*self.camera.project(position[None], self._boxes()[panel])[:2, 0])

    def pick(self, pointer: QPointF) -> Hit | None:
        return picking.pick(self.scene or _EMPTY, self.camera, self._boxes(), pointer.x(), pointer.y())

    def exports(self) -> list[AnyExport]:
        scene, animation, camera = self.scene, self.animation, self.camera
        exports: list[AnyExport] = []
        if scene:
            exports.append(
                PictureExport(
                    titled(self.name),
                    file_name(self.name, ".png"),
                    FIGURE_SUFFIXES,
                    snug_size(scene, camera, 2400),
                    lambda path, size, theme, _: save_scene(scene, path, size, theme, camera),
                )
            )
        if scene and animation:
            exports.append(
                PictureExport(
                    f"{titled(self.name)}, as an animation",
                    file_name(self.name, ".mp4"),
                    ANIMATION_SUFFIXES,
                    snug_size(scene, camera, 1280),
                    lambda path, size, theme, job: save_animation(animation, path, size, theme, camera, job),
                )
            )
        return exports

    def sizeHint(self) -> QSize:
        return QSize(500, 360)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_legends()  # first, since a resized canvas paints at once
        self._canvas.resize(self.size())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press = self._last = event.position()
        self._moved = False
        hit = (
            self.pick(self._press) if self.draggable and event.button() == Qt.MouseButton.LeftButton else None
        )
        self._held = hit if hit and hit.name in self.draggable else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pointer, buttons = event.position(), event.buttons()
        if not buttons & (Qt.MouseButton.LeftButton | Qt.MouseButton.MiddleButton):
            hit = self.pick(pointer)
            self.readout.show_at(self.describe(hit) if hit else "", pointer.toPoint())
            self.hovered.emit(hit)
            return
        self._moved |= (pointer - self._press).manhattanLength() >= QApplication.startDragDistance() / 2
        if not self._moved:
            return
        step, self._last = pointer - self._last, pointer
        if self._held:
            self._drag(self._held, pointer)
        else:
            shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._move(step.x(), step.y(), pan=bool(shift or buttons & Qt.MouseButton.MiddleButton))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None
        if (
            event.button() == Qt.MouseButton.LeftButton
            and not self._moved
            and (hit := self.pick(self._press))
        ):
            self.clicked.emit(hit)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        if self.pick(event.position()) is None:
            self.reset_camera()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.set_camera(self.camera.zoomed(_ZOOM_STEP ** (event.angleDelta().y() / 120)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _ARROWS:
            right, down = _ARROWS[key]
            self._move(25 * right, 25 * down, pan=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        elif key in _ZOOMS:
            self.set_camera(self.camera.zoomed(_ZOOM_STEP ** _ZOOMS[key]))
        else:
            super().keyPressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.readout.hide()
        self.hovered.emit(None)

    def _restyle(self) -> None:
        self._canvas.update()

    def _move(self, right: float, down: float, pan: bool) -> None:
        if not pan:
            self.set_camera(self.camera.turned(-right * _DEGREES_PER_PIXEL, down * _DEGREES_PER_PIXEL))
        elif boxes := self._boxes():
            self.set_camera(self.camera.panned(right, down, boxes[0]))

    def _drag(self, held: Hit, pointer: QPointF) -> None:
        self.readout.hide()
        for box in self._boxes()[held.panel : held.panel + 1]:
            nearness = self.camera.project(held.position[None], box)[2, 0]
            self.dragged.emit(
                replace(held, position=self.camera.unproject(pointer.x(), pointer.y(), nearness, box))
            )

    def _boxes(self) -> list[Box]:
        scene = self.scene or _EMPTY
        height = self.colour_bar.y() if scene.scale else self.note.y() if scene.note else self.height()
        return panel_boxes(scene, self.width(), height, caption_height(self, scene.caption_lines))

    def _place_legends(self) -> None:
        scene = self.scene or _EMPTY
        while len(self.captions) > len(scene.panels):
            self.captions.pop().deleteLater()
        while len(self.captions) < len(scene.panels):
            self.captions.append(Caption(self))
            self.captions[-1].show()
        self.note.setText(scene.note)
        self.note.adjustSize()
        self.note.move(8, self.height() - self.note.height() - 3)
        bar = self.colour_bar
        bar.resize(self.width(), bar.height())
        crowded = scene.note and self.note.geometry().right() > bar.free_width
        bar.move(0, (self.note.y() if crowded else self.height()) - bar.height())
        height = caption_height(self, scene.caption_lines)
        for caption, panel, box in zip(self.captions, scene.panels, self._boxes(), strict=True):
            caption.setGeometry(box.left, box.top - height, box.width, height)
            caption.show_panel(panel)

    def _arrange(self, stage: Stage) -> None:
        density = self.devicePixelRatioF()
        boxes = [Box(*(max(int(side * density), 0) for side in box)) for box in self._boxes()]
        stage.show(self.scene or _EMPTY, self.camera, boxes, current_theme(), density)
