"""Charts: one description, drawn for the window and saved as a picture or as numbers."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import rcsetup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogFormatter
from numpy.typing import ArrayLike
from PIL import Image

from mtviewer.arrays import Array
from mtviewer.files.atomic import write_bytes
from mtviewer.files.tables import write_table
from mtviewer.render.formats import CHART_SUFFIXES, checked_suffix
from mtviewer.render.theme import LIGHT, Theme

DPI = 96
_SAVED_SIZE = (1200, 750)
_DESIGN_SIZE = (640, 400)
"""A saved chart's text and lines have the proportions that they have in the window at this size."""

_style_lock = threading.RLock()


@dataclass(frozen=True, eq=False)
class Marks:
    """Points of a chart, in data coordinates, that can be hovered and clicked."""

    axes: Axes
    x: ArrayLike
    y: ArrayLike
    label: Callable[[int], str]
    name: str = ""


@dataclass(frozen=True, eq=False)
class Chart:
    """`draw` fills an empty figure, in any thread. `columns` and `rows` are the numbers that it shows."""

    title: str
    draw: Callable[[Figure, Theme], Sequence[Marks] | None]
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()


@dataclass(frozen=True, eq=False)
class Drawing:
    """A drawn chart: RGBA `pixels`, and each set of marks with its places (N, 2) from the top left."""

    figure: Figure
    pixels: Array
    marks: list[tuple[Marks, Array]]


class _PlainLogFormatter(LogFormatter):
    """Labels the ticks that matplotlib would, as ordinary numbers."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}" if super().__call__(x, pos) else ""


def plain_log_ticks(axis: Axis) -> None:
    """Label a log axis without mathtext."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(_PlainLogFormatter())


@contextmanager
def themed_figure(size: tuple[float, float], density: float, theme: Theme) -> Iterator[Figure]:
    """An empty figure of `size` pixels. Draw it inside the block: matplotlib's style is the process's."""
    style: dict[Any, Any] = {
        "text.parse_math": False,
        "text.usetex": False,
        "font.size": 9,
        "pdf.fonttype": 42,
        "svg.fonttype": "none",
        "legend.frameon": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.titlesize": 9.5,
        "axes.prop_cycle": rcsetup.cycler(color=theme.palette),
        "lines.linewidth": 1.8,
        "savefig.bbox": None,
        **dict.fromkeys(["figure.facecolor", "axes.facecolor", "savefig.facecolor"], theme.background),
        **dict.fromkeys(["axes.edgecolor", "grid.color", "xtick.color", "ytick.color"], theme.line),
        **dict.fromkeys(["axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], theme.muted),
        "text.color": theme.text,
    }
    with _style_lock, matplotlib.rc_context(style):
        # Neither is the user's to mend: a name in a script that the font lacks, and a squeezed view.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|constrained_layout not applied")
        dpi = DPI * density
        figure = Figure(((size[0] + 0.01) / dpi, (size[1] + 0.01) / dpi), dpi)
        FigureCanvasAgg(figure)
        yield figure


def figure_pixels(figure: Figure) -> Array:
    assert isinstance(figure.canvas, FigureCanvasAgg)
    figure.canvas.draw()
    return np.array(figure.canvas.buffer_rgba())


def figure_bytes(figure: Figure, suffix: str) -> bytes:
    if suffix == ".png":
        return png_bytes(figure_pixels(figure)[..., :3], figure.dpi)
    content = io.BytesIO()
    figure.savefig(content, format=suffix[1:], dpi=figure.dpi)
    return content.getvalue()


def png_bytes(pixels: Array, dpi: float) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG", compress_level=3, dpi=(dpi, dpi))
    return content.getvalue()


def _fill(figure: Figure, chart: Chart, theme: Theme) -> Sequence[Marks]:
    figure.set_layout_engine("constrained", w_pad=0.08, h_pad=0.06)
    if chart.title:
        figure.suptitle(chart.title, x=0.1 / figure.get_figwidth(), ha="left", size=9.5, weight="bold")
    return chart.draw(figure, theme) or ()


def draw_chart(chart: Chart, size: tuple[int, int], density: float, theme: Theme) -> Drawing:
    with themed_figure(size, density, theme) as figure:
        marks = _fill(figure, chart, theme)
        pixels = figure_pixels(figure)
    places = [mark.axes.transData.transform(np.column_stack([mark.x, mark.y])) for mark in marks]
    flipped = [place * (1, -1) + (0, len(pixels)) for place in places]
    return Drawing(figure, pixels, list(zip(marks, flipped, strict=True)))


def save_chart(
    chart: Chart, path: Path, size: tuple[int, int] | None = None, theme: Theme = LIGHT, also: str = ""
) -> None:
    """Write the chart as PNG, SVG or PDF, or its numbers as CSV. `also` is the suffix of a second picture."""
    suffix, size = checked_suffix(path, CHART_SUFFIXES), size or _SAVED_SIZE
    if suffix == ".csv":
        write_table(path, chart.columns, chart.rows)
        return
    density = (size[0] * size[1] / (_DESIGN_SIZE[0] * _DESIGN_SIZE[1])) ** 0.5
    with themed_figure(size, density, theme) as figure:
        _fill(figure, chart, theme)
        contents = {path: figure_bytes(figure, suffix)}
        if also:
            figure.set_layout_engine(None)  # it is laid out already, which is half of the work
            contents[path.with_suffix(also)] = figure_bytes(figure, also)
    for file, content in contents.items():
        write_bytes(file, content)
