"""Draws figures without a window. Only the child process of `figures` imports this."""

import os
import sys
from functools import cache

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.transforms import Affine2D
from PIL import Image
from vtkmodules.vtkCommonCore import vtkLogger
from vtkmodules.vtkRenderingCore import vtkRenderWindow

from mtviewer.arrays import Array
from mtviewer.render.camera import Box, Camera, panel_boxes
from mtviewer.render.chart import figure_bytes, figure_pixels, png_bytes, themed_figure
from mtviewer.render.formats import LARGEST_SIDE, SMALLEST_SIDE
from mtviewer.render.scene import ColourScale, Layer, Panel, Scene
from mtviewer.render.stage import Stage
from mtviewer.render.theme import LIGHT, Theme

# A figure is laid out in units: the pixels of a window view that has this area.
_DESIGN_AREA = 1000 * 560
_CAPTION = (8, 36, 54)
_NOTE = 18
_BAR, _BAR_WIDTH, _BAR_HEIGHT = 68, 380, 11


@cache
def _stage() -> tuple[vtkRenderWindow, Stage]:
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")
    window = vtkRenderWindow()
    window.SetOffScreenRendering(True)
    window.SetMultiSamples(0)
    stage = Stage(window)
    window.Render()
    return window, stage


def warm_up() -> None:
    """Compile the usual shaders and load the fonts, which takes as long as several figures."""
    corners, triangle = np.eye(3), np.array([[0, 1, 2]])
    layers = [
        Layer(corners, triangle),
        Layer(corners, triangle, values=np.ones(3)),
        Layer(corners, triangle, face_values=np.ones(1)),
    ]
    scene = Scene([Panel("A", layers, "a")], ColourScale("a", 0, 1))
    draw(scene, Camera.framing(scene), (SMALLEST_SIDE, SMALLEST_SIDE), LIGHT, ".png")


def _shoot(
    scene: Scene, camera: Camera, size: tuple[int, int], caption: int, unit: float, theme: Theme
) -> Array:
    """The panels' pixels, drawn larger and averaged down to smooth their edges."""
    window, stage = _stage()
    factor = 2 if 2 * max(size) <= LARGEST_SIDE else 1
    window.SetSize(size[0] * factor, size[1] * factor)
    boxes = [Box(*(factor * side for side in box)) for box in panel_boxes(scene, *size, caption)]
    stage.show(scene, camera, boxes, theme, unit * factor)
    window.Render()
    return np.asarray(Image.fromarray(stage.pixels()).reduce(factor))


class _Page:
    """Places things on a figure in units, from the top left."""

    def __init__(self, figure: Figure, size: tuple[int, int], unit: float, theme: Theme) -> None:
        self.figure, self.theme = figure, theme
        self.width, self.height = size[0] / unit, size[1] / unit
        self.place = Affine2D().scale(1 / self.width, -1 / self.height).translate(0, 1) + figure.transFigure

    def text(
        self, x: float, y: float, text: str, size: float, role: str, room: float, weight: str = "normal"
    ) -> None:
        colour = self.theme.colour(role)
        label = self.figure.text(
            x, y, text, size=size, color=colour, weight=weight, ha="center", transform=self.place
        )
        needed = label.get_window_extent().width / self.figure.bbox.width * self.width
        if needed > room:
            label.set_fontsize(size * room / needed)

    def line(self, x: list[float], y: list[float], colour: str, width: float) -> None:
        self.figure.add_artist(
            Line2D(x, y, color=colour, lw=width, solid_capstyle="round", transform=self.place)
        )

    def image(self, pixels: Array, left: float, top: float, width: float, height: float) -> None:
        axes = self.figure.add_axes(
            (left / self.width, 1 - (top + height) / self.height, width / self.width, height / self.height)
        )
        axes.imshow(pixels, aspect="auto", interpolation="none")
        axes.set_axis_off()
        axes.set_zorder(-1)

    def captions(self, scene: Scene, boxes: list[Box], unit: float) -> None:
        for panel, box in zip(scene.panels, boxes, strict=True):
            x, room = (box.left + box.width / 2) / unit, 0.96 * box.width / unit
            top = box.top / unit - _CAPTION[scene.caption_lines]
            self.text(x, top + 23, panel.title, 11, "text", room, "bold")
            self.text(x, top + 48, panel.subtitle, 9.5, "muted", room)
            if panel.accent is not None:
                self.line([x - 14, x + 14], [top + 31] * 2, self.theme.colour(panel.accent), 2.2)

    def note(self, text: str) -> None:
        self.figure.text(6, self.height - 4, text, size=6.5, color=self.theme.muted, transform=self.place)

    def colour_bar(self, scene: Scene) -> None:
        assert scene.scale
        table, width = scene.scale.table(), min(_BAR_WIDTH, 0.7 * self.width)
        left, top = (self.width - width) / 2, self.height - _BAR + 26
        self.text(self.width / 2, top - 7, scene.scale.label, 9.5, "text", 0.96 * self.width)
        self.image(table[None], left, top, width, _BAR_HEIGHT)
        for fraction, label in scene.scale.ticks():
            x = left + fraction * width
            self.line([x, x], [top + _BAR_HEIGHT, top + _BAR_HEIGHT + 3], self.theme.muted, 0.6)
            self.text(x, top + _BAR_HEIGHT + 16, label, 8.5, "muted", width / 5)
        ends = [(left, -_BAR_HEIGHT, table[0]), (left + width, _BAR_HEIGHT, table[-1])]
        for exceeded, (x, tip, colour) in zip(scene.out_of_range(), ends, strict=True):
            if exceeded:
                corners = [(x, top), (x + tip, top + _BAR_HEIGHT / 2), (x, top + _BAR_HEIGHT)]
                self.figure.add_artist(Polygon(corners, color=colour / 255, lw=0, transform=self.place))


def draw(
    scene: Scene, camera: Camera, size: tuple[int, int], theme: Theme, suffix: str | None
) -> bytes | Array:
    """The figure as the content of a file with that suffix, or with None as RGB pixels."""
    unit = (size[0] * size[1] / _DESIGN_AREA) ** 0.5
    caption = round(_CAPTION[scene.caption_lines] * unit)
    area = size[0], size[1] - round((_BAR if scene.scale else _NOTE if scene.note else 0) * unit)
    picture = _shoot(scene, camera, area, caption, unit, theme)
    with themed_figure(size, unit, theme) as figure:
        page = _Page(figure, size, unit, theme)
        page.captions(scene, panel_boxes(scene, *area, caption), unit)
        if scene.scale:
            page.colour_bar(scene)
        page.note(scene.note)
        if suffix and suffix != ".png":
            page.image(picture, 0, 0, page.width, area[1] / unit)
            return figure_bytes(figure, suffix)
        frame = figure_pixels(figure)[..., :3].copy()
    for left, top, width, height in panel_boxes(scene, *area, caption):
        frame[top : top + height, left : left + width] = picture[top : top + height, left : left + width]
    return png_bytes(frame, figure.dpi) if suffix else frame
