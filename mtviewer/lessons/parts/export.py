"""Saves a step, with its words, read-outs and chart, as a picture or an animation. It needs no window."""

import textwrap
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from mtviewer.arrays import Array
from mtviewer.files.atomic import write_bytes
from mtviewer.lessons.parts.lesson import Slide, State, Step
from mtviewer.lessons.parts.page import CAPTION_SIZE, CHART_SIZE, LINE_SPACING, Text, lay_out, padded
from mtviewer.lessons.parts.plot import Plot
from mtviewer.progress import SILENT, Progress
from mtviewer.render.camera import Box, Camera, panel_boxes
from mtviewer.render.chart import draw_chart, figure_bytes, figure_pixels, themed_figure
from mtviewer.render.figures import save_frames, scene_pixels
from mtviewer.render.formats import FIGURE_SUFFIXES, checked_size, checked_suffix
from mtviewer.render.ink import flat
from mtviewer.render.ink.figure import paint, rectangle
from mtviewer.render.scene import Panel, Scene
from mtviewer.render.theme import LIGHT, Theme


def save_picture(
    step: Step[Any],
    slide: Slide,
    path: Path,
    size: tuple[int, int] = (1920, 1080),
    theme: Theme = LIGHT,
    camera: Camera | None = None,
) -> None:
    """Write one slide of the step as PNG, PDF or SVG."""
    suffix = checked_suffix(path, FIGURE_SUFFIXES)
    with themed_figure(checked_size(size), 1, theme) as figure:
        _compose(figure, step, slide, size, theme, camera)
        content = figure_bytes(figure, suffix)
    write_bytes(path, content)


def save_film[AnyState: State](
    step: Step[AnyState],
    state: AnyState,
    path: Path,
    size: tuple[int, int] = (1280, 720),
    theme: Theme = LIGHT,
    camera: Camera | None = None,
    progress: Progress = SILENT,
) -> None:
    """Write the step's animation as MP4 or GIF."""

    @lru_cache(maxsize=1)  # a loop rests on its result, and a knob on each whole number
    def pixels(state: AnyState, time: float, size: tuple[int, int]) -> Array:
        slide = step.draw(state, time)
        with themed_figure(size, 1, theme) as figure:
            _compose(figure, step, slide, size, theme, camera)
            return np.ascontiguousarray(figure_pixels(figure)[..., :3])

    save_frames(
        lambda phase, size: pixels(*step.moment(state, phase), size), step.loop_seconds, path, size, progress
    )


def _compose(
    figure: Figure, step: Step[Any], slide: Slide, size: tuple[int, int], theme: Theme, camera: Camera | None
) -> None:
    page, camera = lay_out(step, slide, size), camera or slide.camera
    left, top, width, height = page.picture
    caption = round(2 * CAPTION_SIZE * page.unit) if slide.caption_lines else 0
    for panel, inner in zip(slide.panels, panel_boxes(slide, width, height, caption), strict=True):
        box = inner._replace(left=left + inner.left, top=top + inner.top)
        if panel.layers:
            _paste(figure, scene_pixels(Scene([Panel("", panel.layers)]), box[2:], theme, camera), box)
        paint(figure, flat.flatten(panel, camera, box, theme, page.unit), box, theme)
        heading = box._replace(top=box.top - caption, height=caption)
        colour = "text" if panel.accent is None else panel.accent
        _write(figure, Text(heading, panel.title, CAPTION_SIZE * page.unit, colour, True, True), theme)
    if page.plot and slide.plot:
        _paste(figure, _plot_pixels(slide.plot, page.plot[2:], page.unit, theme), page.plot)
    if slide.remark:
        patch = figure.add_axes(rectangle(figure, padded(page.remark.box, page.unit)), xticks=[], yticks=[])
        patch.set_facecolor(theme.selection)
        patch.spines[:].set_visible(False)
    for text in [*page.texts, page.remark]:
        _write(figure, text, theme)


@lru_cache(maxsize=1)
def _plot_pixels(plot: Plot, size: tuple[int, int], unit: float, theme: Theme) -> Array:
    return draw_chart(plot.chart(CHART_SIZE * unit), size, 1, theme).pixels


def _paste(figure: Figure, pixels: Array, box: Box) -> None:
    axes = figure.add_axes(rectangle(figure, box))
    axes.imshow(pixels, aspect="auto", interpolation="none")
    axes.set_axis_off()


def _write(figure: Figure, text: Text, theme: Theme) -> None:
    if not text.text:
        return
    left, bottom, width, height = rectangle(figure, text.box)
    anchor = (left + width / 2, bottom + height / 2) if text.centred else (left, bottom + height)
    label = figure.text(*anchor, "", color=theme.colour(text.colour), linespacing=LINE_SPACING)
    label.set(weight="bold" if text.bold else "normal", ha="center" if text.centred else "left")
    label.set(va="center" if text.centred else "top")
    for size in text.sizes:
        label.set(text=text.text, size=size * 72 / figure.dpi)
        letters = int(len(text.text) * text.box.width / label.get_window_extent().width)
        lines = (
            [text.text] if letters >= len(text.text) else textwrap.wrap(text.text, int(0.95 * letters) or 1)
        )
        label.set_text("\n".join(lines))
        if len(lines) * size * LINE_SPACING <= text.box.height:
            return
