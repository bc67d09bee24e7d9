"""Descriptions of 3D pictures. They are frozen and picklable, and cheap to hand between threads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mtviewer.arrays import Array
from mtviewer.render.patches import FINE_TRIANGLES, patches_of, typical_edge
from mtviewer.render.theme import Colour

COLORMAPS = {
    "Viridis": "viridis",
    "Plasma": "plasma",
    "Cividis": "cividis",
    "Blue to red (paper)": "jet",
}


def vertex_normals(vertices: Array, triangles: Array) -> Array:
    """Unit normals (V, 3), weighted by area, on the side that the triangles' winding gives."""
    points = np.ascontiguousarray(vertices.T)
    corners = np.ascontiguousarray(triangles.T, np.intp)
    first, second, third = (points.take(corner, axis=1) for corner in corners)
    u, v = second - first, third - first
    normals = np.empty(points.shape)
    for axis, (i, j) in enumerate([(1, 2), (2, 0), (0, 1)]):
        area = u[i].astype(np.float64) * v[j] - u[j].astype(np.float64) * v[i]
        normals[axis] = sum(np.bincount(corner, area, len(vertices)) for corner in corners)
    normals /= np.maximum(np.sqrt((normals**2).sum(axis=0)), np.finfo(float).tiny)
    return np.ascontiguousarray(normals.T, np.float32)


@dataclass(frozen=True, eq=False)
class Layer:
    """A mesh (cells (T, 3)), line segments (cells (L, 2)) or dots (no cells).

    It takes its colour from the first that it has of: `values` at the vertices or `face_values`, through the
    scene's scale; `colours`, as bytes (V, 3 or 4); and `colour`. `size` is in pixels.
    """

    vertices: Array
    cells: Array | None = None
    values: Array | None = None
    face_values: Array | None = None
    colours: Array | None = None
    colour: Colour = "clay"
    opacity: float = 1.0
    size: float | None = None
    name: str = ""
    pickable: bool = True
    framed: bool = True
    normals: Array | None = field(init=False, repr=False, default=None)
    _coarse: tuple[Layer, float] | None = field(init=False, repr=False, default=None)

    def __post_init__(self) -> None:
        # The graphics driver would read past the end of arrays that do not match.
        count = len(self.vertices)
        if self.vertices.shape != (count, 3):
            raise ValueError(f"vertices must be (V, 3), not {self.vertices.shape}")
        if (
            self.cells is not None
            and self.cells.size
            and not 0 <= self.cells.min() <= self.cells.max() < count
        ):
            raise ValueError("cells name vertices that do not exist")
        cells = 0 if self.cells is None else len(self.cells)
        for data, length in [(self.values, count), (self.colours, count), (self.face_values, cells)]:
            if data is not None and len(data) != length:
                raise ValueError(f"{len(data)} values or colours where {length} are needed")
        if self.cells is not None and self.corners == 3:
            object.__setattr__(self, "normals", vertex_normals(self.vertices, self.cells))
            if cells > FINE_TRIANGLES:
                object.__setattr__(self, "_coarse", self._in_patches(self.cells))

    def no_finer_than(self, length: float) -> Layer:
        """A very fine mesh as patches with its mean values, if their edges are shorter than `length`."""
        return self._coarse[0] if self._coarse and self._coarse[1] < length else self

    def _in_patches(self, triangles: Array) -> tuple[Layer, float] | None:
        patches = patches_of(self.vertices, triangles)
        if patches is None:
            return None

        def columns(data: Array) -> Array:
            return np.column_stack([patches.average(column) for column in data.T])

        values = None if self.values is None else patches.average(self.values)
        if values is None and self.face_values is not None:
            values = patches.average(np.repeat(self.face_values, 3), triangles.ravel())
        colours = None if self.colours is None else columns(self.colours).round().astype(np.uint8)
        vertices, cells = columns(self.vertices), patches.triangles
        coarse = replace(
            self, vertices=vertices, cells=cells, values=values, face_values=None, colours=colours
        )
        return coarse, typical_edge(vertices, cells)

    @property
    def corners(self) -> int:
        """1 for dots, 2 for lines and 3 for triangles."""
        return 1 if self.cells is None else self.cells.shape[1]

    @property
    def scalars(self) -> Array | None:
        return self.values if self.values is not None else self.face_values


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    layers: Sequence[Layer]
    subtitle: str = ""
    accent: Colour | None = None


@dataclass(frozen=True)
class ColourScale:
    """Maps a quantity to colours. Values out of range take the colour of the nearer end."""

    quantity: str
    low: float
    high: float
    unit: str = ""
    colormap: str = "viridis"
    log: bool = False

    @property
    def label(self) -> str:
        return f"{self.quantity} ({self.unit})" if self.unit else self.quantity

    @property
    def limits(self) -> tuple[float, float]:
        """`low` and `high`, moved apart if they meet, and above zero on a log scale."""
        low, high = float(self.low), float(self.high)
        if not np.isfinite([low, high]).all():
            low = high = 0.0
        if self.log and low <= 0:
            low, high = (high / 1000, high) if high > 0 else (0.001, 1.0)
        return low, high if high > low else low + (abs(low) or 1.0)

    def fraction(self, values: Array) -> Array:
        """Where the values lie along the scale, from 0 to 1."""
        low, high = self.limits
        values = np.clip(values, low, high)
        return np.log(values / low) / np.log(high / low) if self.log else (values - low) / (high - low)

    def table(self) -> Array:
        """256 colours as RGBA bytes."""
        from matplotlib import colormaps

        return colormaps[self.colormap](np.linspace(0, 1, 256), bytes=True)

    def ticks(self) -> list[tuple[float, str]]:
        """Round values to label, as (fraction, text)."""
        from matplotlib.ticker import LogLocator, MaxNLocator

        low, high = self.limits
        logarithmic = [LogLocator(numticks=6), LogLocator(subs=(1, 2, 5)), LogLocator(subs=(1, 3))]
        for locator in [*(logarithmic if self.log else []), MaxNLocator(5, steps=[1, 2, 2.5, 5, 10])]:
            slack = 1e-9 * (low if self.log else high - low)
            values = [
                value for value in locator.tick_values(low, high) if low - slack <= value <= high + slack
            ]
            if 3 <= len(values) <= 6:
                break
        return [(float(self.fraction(np.array(value))), f"{value + 0.0:g}") for value in values]


@dataclass(frozen=True, eq=False)
class Scene:
    """Panels in a grid, seen by one camera. `up` is an axis such as `y` or `-z`, and angles are in degrees.

    A view frames its subjects anew when `framing`, the grid or the direction changes. `note` is small
    print for a corner, such as where the data comes from.
    """

    panels: Sequence[Panel]
    scale: ColourScale | None = None
    rows: int = 1
    up: str = "y"
    azimuth: float = 0.0
    elevation: float = 0.0
    framing: object = None
    note: str = ""

    @property
    def layers(self) -> Iterator[Layer]:
        return (layer for panel in self.panels for layer in panel.layers)

    @property
    def framing_key(self) -> tuple[object, ...]:
        return self.framing, len(self.panels), self.rows, self.up, self.azimuth, self.elevation

    @property
    def caption_lines(self) -> int:
        if any(panel.subtitle for panel in self.panels):
            return 2
        return int(any(panel.title for panel in self.panels))

    def out_of_range(self) -> tuple[bool, bool]:
        """Whether any value lies below the scale, and whether any lies above it."""
        if self.scale is None:
            return False, False
        low, high = self.scale.limits
        slack = 1e-6 * (low if self.scale.log else high - low)
        values = [layer.scalars for layer in self.layers if layer.scalars is not None]
        return any((v < low - slack).any() for v in values), any((v > high + slack).any() for v in values)


@dataclass(frozen=True, eq=False)
class Animation:
    """A loop: `frame(phase)` is the scene at a phase from 0 to 1."""

    frame: Callable[[float], Scene]
    seconds: float = 3.0
