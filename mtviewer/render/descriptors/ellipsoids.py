"""SPD matrices as ellipsoids: the geodesic between the means, and a mode of variation in motion."""

from dataclasses import dataclass
from functools import cache
from math import ceil, isqrt

import numpy as np

from mtviewer.arrays import Array
from mtviewer.descriptors.regions import FEATURE_NAMES
from mtviewer.manifolds.spd import Spd, spectral
from mtviewer.render.scene import Animation, Layer, Panel, Scene
from mtviewer.render.theme import MODEL_COLOURS, Colour
from mtviewer.stats.pca import Pca
from mtviewer.studies.descriptors.fusion import Blending
from mtviewer.studies.descriptors.study import DescriptorStudy

STEPS, MOST_CELLS, SIGMAS = 5, 9, 2
_AROUND = 40
_SIZE_RANGE = 3
"""How many times larger than another a moving ellipsoid may be drawn."""


@dataclass(frozen=True, eq=False)
class _Window:
    """The three rows and columns of one cell that are shown, and their scales."""

    cell: int
    rows: Array
    scales: Array

    def shape(self, point: Array) -> Array:
        """The symmetric map (3, 3) from the unit sphere to the ellipsoid. A 2×2 matrix gives a flat one."""
        matrix = point.reshape(-1, *point.shape[-2:])[self.cell][np.ix_(self.rows, self.rows)]
        shape = np.eye(3) / 50
        shape[: len(matrix), : len(matrix)] = spectral(np.sqrt, matrix / np.outer(self.scales, self.scales))
        return shape


def _windows(point: Array, change: Array) -> list[_Window]:
    """The cells, and in each the rows, where the tangent `change` is largest.

    Small matrices are shown as they are. A projection's rows may differ in units, so `point` scales each.
    """
    cells = point.reshape(-1, *point.shape[-2:])
    strengths = np.square(Spd.around(point).matrices(change)[0]).sum(axis=2)
    windows = []
    for cell in np.sort(np.argsort(-strengths.sum(axis=1), kind="stable")[:MOST_CELLS]):
        rows = np.sort(np.argsort(-strengths[cell], kind="stable")[:3])
        variances = np.diag(cells[cell])[rows]
        windows.append(
            _Window(
                cell, rows, np.sqrt(variances if len(cells[cell]) > 3 else variances * 0 + variances.mean())
            )
        )
    return windows


@cache
def _sphere() -> tuple[Array, Array]:
    down = _AROUND // 2 + 1
    latitude, longitude = np.meshgrid(np.linspace(1e-3, np.pi - 1e-3, down), _angles(), indexing="ij")
    vertices = np.stack(
        [np.sin(latitude) * np.cos(longitude), np.sin(latitude) * np.sin(longitude), np.cos(latitude)], -1
    )
    here = np.arange(down * _AROUND).reshape(down, _AROUND)
    beside = np.roll(here, -1, axis=1)
    triangles = np.stack([here[:-1], here[1:], beside[1:], here[:-1], beside[1:], beside[:-1]], -1)
    return vertices.reshape(-1, 3), triangles.reshape(-1, 3)


def _angles() -> Array:
    return np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)


def _ellipsoid(shape: Array, centre: Array, colour: Colour) -> list[Layer]:
    """The surface, and its three principal ellipses, which show how it is turned."""
    vertices, triangles = _sphere()
    radii, axes = np.linalg.eigh(shape)
    circle = np.column_stack([np.cos(_angles()), np.sin(_angles()), np.zeros(_AROUND)])
    rings = np.concatenate([np.roll(circle, turn, axis=1) for turn in range(3)]) * (1.012 * radii) @ axes.T
    starts = np.arange(3 * _AROUND).reshape(3, -1)
    segments = np.stack([starts, np.roll(starts, -1, axis=1)], -1).reshape(-1, 2)
    return [
        Layer(vertices @ shape + centre, triangles, colour=colour, pickable=False),
        Layer(rings + centre, segments, colour="#30343c", size=1.2, pickable=False, framed=False),
    ]


def _unseen(points: Array) -> Layer:
    """Points that only make the camera leave room."""
    return Layer(points, opacity=0.0, pickable=False)


def _projection(study: DescriptorStudy, window: _Window) -> str:
    size, regions = study.model.manifold.size, study.saved.regions
    if size <= 3:
        return ""
    if regions:
        return f"Projection on {', '.join(FEATURE_NAMES[regions.features][row] for row in window.rows)}"
    return f"Projection on rows {', '.join(map(str, window.rows))} of {size}"


def geodesic_scene(study: DescriptorStudy) -> Scene:
    """From the source's mean on the left to the target's on the right, with a panel for each cell."""
    manifold, transfer = study.model.manifold, study.transfer
    points = [transfer.along(share) for share in np.linspace(0, 1, STEPS)]
    distances = np.linalg.norm(transfer.velocity.reshape(manifold.factors, -1), axis=1)
    colours: list[Colour] = [MODEL_COLOURS["source"], *["clay"] * (STEPS - 2), MODEL_COLOURS["target"]]
    panels = []
    for window in _windows(points[STEPS // 2], transfer.velocity):
        shapes = np.array([window.shape(point) for point in points])
        shapes /= np.linalg.eigvalsh(shapes).max()
        spacing = 2.2 * np.linalg.norm(shapes[:, 0], axis=1).max()
        layers = [
            layer
            for step, (shape, colour) in enumerate(zip(shapes / spacing, colours, strict=True))
            for layer in _ellipsoid(shape, np.array([step - STEPS // 2, 0, 0]), colour)
        ]
        layers.append(_unseen(np.array([[-0.56, 0, 0], [0.56, 0, 0]]) * STEPS))
        where = f"Cell {window.cell + 1}: " if manifold.factors > 1 else ""
        panels.append(
            Panel(f"{where}p to q, distance {distances[window.cell]:.2f}", layers, _projection(study, window))
        )
    return Scene(
        panels, rows=ceil(len(panels) / (isqrt(len(panels) - 1) + 1)), elevation=15, framing=transfer.distance
    )


def mode_animation(study: DescriptorStudy, blending: Blending, blended: Pca, mode: int) -> Animation:
    """One mode (from 0) of the source's, the transported and the blended model, swinging by ±2σ."""
    manifold, transported = blending.manifold, blending.transported.pca
    mode = min(mode, transported.modes - 1)
    direction, own = transported.basis[mode], min(mode, blended.modes - 1)
    sign = np.sign(blended.basis[own] @ direction) or 1.0
    deviation = np.sqrt(blending.source.variances[mode])
    models = [
        (
            "Source, at p",
            MODEL_COLOURS["source"],
            blending.source.mean,
            deviation * blending.source.basis[mode],
        ),
        ("Transported, at q", MODEL_COLOURS["transported"], blending.point, deviation * direction),
        (
            "Blended, at q",
            MODEL_COLOURS["blended"],
            blending.point,
            sign * np.sqrt(blended.variances[own]) * blended.basis[own],
        ),
    ]
    windows = _windows(blending.point, direction[None])
    across = isqrt(len(windows) - 1) + 1
    centres = 2.1 * np.array([[place % across, -(place // across), 0] for place in range(len(windows))])
    ends = [
        end
        for _, _, point, swing in models
        for end in manifold.exp(point, np.outer([-SIGMAS, SIGMAS], swing))
    ]
    radii = np.array([[np.linalg.eigvalsh(window.shape(end))[-1] for end in ends] for window in windows])
    sizes, ratio = radii.max(axis=1), (radii.max(axis=1) / radii.min(axis=1)).max()
    power = np.log(_SIZE_RANGE) / np.log(max(ratio, _SIZE_RANGE))
    note = f"Sizes span {ratio:,.1f} to 1, and are drawn as {_SIZE_RANGE} to 1" if power < 1 else ""

    def drawn(shape: Array) -> Array:
        return shape * np.linalg.eigvalsh(shape)[-1] ** (power - 1)

    corners = _unseen(np.r_[centres - 0.9, centres + 0.9] * [1, 1, 0])
    projection = _projection(study, windows[0]) if len(windows) == 1 else "Projections" * (manifold.size > 3)

    def frame(phase: float) -> Scene:
        reach, panels = SIGMAS * np.sin(2 * np.pi * phase), []
        for title, colour, point, swing in models:
            moved = manifold.exp(point, reach * swing[None])[0]
            parts = zip(windows, sizes, centres, strict=True)
            layers = [
                layer
                for w, size, centre in parts
                for layer in _ellipsoid(drawn(w.shape(moved) / size), centre, colour)
            ]
            subtitle = " · ".join(
                filter(None, [f"Mode {mode + 1}, {reach:+.1f}σ".replace("-", "−"), projection])
            )
            panels.append(Panel(title, [*layers, corners], subtitle, colour))
        return Scene(panels, azimuth=15, elevation=12, framing=len(windows), note=note)

    return Animation(frame)
