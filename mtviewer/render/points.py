"""3D pictures of a point manifold: its points, tangent field, surface and routes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.colors import to_rgba_array
from scipy.spatial import KDTree
from sklearn.utils.extmath import randomized_svd

from mtviewer.arrays import Array
from mtviewer.lazy import lazy
from mtviewer.lsml.estimator import LSML, Snapshot
from mtviewer.lsml.surface import reconstruct_surface
from mtviewer.render.scene import ColourScale, Layer, Panel, Scene
from mtviewer.render.theme import LIGHT, Colour
from mtviewer.studies.points.routes import Route
from mtviewer.studies.points.study import Cloud, PointStudy

Sites = Literal["surface", "points", "space", "none"]

UNSEEN, ROUTE = 1, 4
"""Palette colours."""

_MOST_DOTS = 20_000
_MOST_GLYPHS = 500
_RIM = np.exp(2j * np.pi * np.arange(12) / 12)


@dataclass(frozen=True)
class Look:
    sites: Sites = "surface"
    surface: bool = False
    denoised: bool = False


class CloudPicture:
    """How a cloud is drawn: along three main directions if it has more, and thinned if it is large."""

    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        points = cloud.data.points
        self.rows = np.sort(np.random.default_rng(0).permutation(len(points))[:_MOST_DOTS])
        self.points = points[self.rows]
        self.centre = np.median(self.points, axis=0)
        self.axes = np.eye(points.shape[1], 3)
        if points.shape[1] > 3 and len(points) > 3:
            self.axes = randomized_svd(self.points - self.centre, 3, random_state=0)[2][[0, 2, 1]].T
        seen = (self.points - self.centre) @ self.axes
        # Drawn at unit size, since the graphics driver works in float32.
        self.unit = float(np.linalg.norm(np.ptp(np.quantile(seen, [0.01, 0.99], axis=0), axis=0))) or 1.0
        self.dots = seen / self.unit

    def project(self, points: Array) -> Array:
        return (points - self.centre) @ self.axes / self.unit

    def describe(self, point: int) -> str:
        data = self.cloud.data
        parts = [f"Point {point + 1:,}"]
        if data.names is not None:
            parts.append(str(data.names[point]))
        if data.labels is not None:
            label = data.labels[point]
            parts.append(
                f"{data.label_name}: {label:.3g}"
                if isinstance(label, float)
                else f"{data.label_name}: {label}"
            )
        return "  ·  ".join(parts)

    def colours(self, rows: Array, model: LSML | None) -> tuple[Array, ColourScale | None]:
        """RGB bytes for these points, by label or else along the embedding, and the scale if there is one."""
        data = self.cloud.data
        values, quantity = data.labels, data.label_name
        if values is None:
            if model is None:
                return np.full((len(rows), 3), 140, np.uint8), None
            values, quantity = model.embedding_[:, 0], "First coordinate of the embedding"
        kinds, codes = np.unique(values, return_inverse=True)
        if values.dtype.kind != "f" or not np.isfinite(kinds).all() or len(kinds) <= len(LIGHT.palette):
            palette = (255 * to_rgba_array(LIGHT.palette)[:, :3]).astype(np.uint8)
            return palette[codes[rows] % len(palette)], None
        scale = ColourScale(quantity, values.min(), values.max())
        return scale.table()[(255 * scale.fraction(values[rows])).astype(int), :3], scale


class FitPicture:
    """The parts of the picture that need a finished fit. Each is made when it is first drawn."""

    def __init__(self, study: PointStudy, cloud: CloudPicture) -> None:
        self.study, self._cloud = study, cloud
        self.surface = reconstruct_surface(study.model)

    @lazy
    def denoised(self) -> Array:
        return self._cloud.project(self.study.model.denoise(self._cloud.points))


def field_scene(
    cloud: CloudPicture,
    field: Snapshot | LSML | None,
    fit: FitPicture | None,
    look: Look = Look(),
    route: Route | None = None,
    walked: float = 1.0,
) -> Scene:
    """`field` may be from an earlier round than `fit`. `walked` is a share of the route."""
    colours, scale = cloud.colours(cloud.rows, fit.study.model if fit else None)
    dots = fit.denoised if fit and look.denoised else cloud.dots
    size = float(np.clip(150 / len(dots) ** 0.5, 2.5, 10))
    layers = [Layer(dots, colours=colours, size=size, name="points")]
    legend = []
    if fit and look.denoised:
        some = slice(None, None, 1 + len(dots) // 2000)
        layers.append(_lines(cloud.dots[some], dots[some], "muted", 1))
        legend.append("Denoised, with a line from where each point was")
    if field and look.sites != "none":
        places, unseen, radius = _sites(cloud, fit, look.sites)
        centres, tangents = cloud.project(places), radius * (cloud.axes.T @ field.tangents(places))
        layers += [
            _glyphs(centres[part], tangents[part], colour)
            for part, colour in [(~unseen, "clay" if tangents.shape[2] == 2 else "muted"), (unseen, UNSEEN)]
        ]
        if unseen.any():
            legend.append("Tangents are orange where there is no data")
    if fit and fit.surface and look.surface:
        mesh = cloud.project(fit.surface.vertices), fit.surface.cells
        opacity = 0.75 if mesh[1].shape[1] == 3 else 1.0
        layers.append(Layer(*mesh, opacity=opacity, size=4, name="surface", pickable=False, framed=False))
    if route:
        path = cloud.project(route.path)[: 1 + max(round(walked * (len(route.path) - 1)), 1)]
        ends = Layer(path[[0, -1]], colour=ROUTE, size=15, name="ends", pickable=False, framed=False)
        layers += [_lines(path[:-1], path[1:], ROUTE, 5), ends]
        legend = [route.description]

    count, coordinates = cloud.cloud.data.points.shape
    title = f"{cloud.cloud.title}: {count:,} points"
    if len(dots) < count:
        title += f", {len(dots):,} drawn"
    if coordinates > 3:
        title += f", along 3 of {coordinates:,} directions"
    panel = Panel(title, layers, legend[-1] if legend else " ")
    if coordinates < 3:
        return Scene([panel], scale, framing=cloud.cloud.title)
    return Scene([panel], scale, up="z", azimuth=-24, elevation=26, framing=cloud.cloud.title)


def _sites(cloud: CloudPicture, fit: FitPicture | None, sites: Sites) -> tuple[Array, Array, float]:
    """Where to draw tangents, which of these places have no data, and how large to draw them."""
    if sites == "surface" and fit and fit.surface:
        return fit.surface.sites, fit.surface.unseen, 0.36 * fit.surface.spacing / cloud.unit
    if sites == "space":
        low, high = np.quantile(cloud.dots, [0.01, 0.99], axis=0)
        step = 0.09 if cloud.points.shape[1] > 2 else 0.03
        counts = np.ceil((high - low) / step + 1e-9) + 2 * (high > low)
        axes = [
            mid + step * (np.arange(n) - (n - 1) / 2) for mid, n in zip((low + high) / 2, counts, strict=True)
        ]
        lattice = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)
        unseen = KDTree(cloud.dots).query(lattice)[0] > 0.6 * step
        return (
            lattice @ cloud.axes.T * cloud.unit + cloud.centre,
            unseen,
            (0.2 if cloud.points.shape[1] > 2 else 0.3) * step,
        )
    places = cloud.points[:: 1 + len(cloud.points) // _MOST_GLYPHS]
    return places, np.zeros(len(places), bool), min(0.35 / len(places) ** 0.5, 0.03)


def _glyphs(centres: Array, tangents: Array, colour: Colour) -> Layer:
    """Discs for tangent planes; otherwise a stroke along each direction."""
    if tangents.shape[2] != 2:
        middles, arms = centres[:, None], tangents.mT
        return _lines((middles - arms).reshape(-1, 3), (middles + arms).reshape(-1, 3), colour, 2.5)
    vertices = centres[:, None] + np.column_stack([_RIM.real, _RIM.imag]) @ tangents.mT
    corner = np.arange(1, len(_RIM) - 1)
    fan = np.column_stack([0 * corner, corner, corner + 1])
    cells = fan + len(_RIM) * np.arange(len(centres))[:, None, None]
    return Layer(
        vertices.reshape(-1, 3),
        cells.reshape(-1, 3),
        colour=colour,
        name="tangents",
        pickable=False,
        framed=False,
    )


def _lines(starts: Array, ends: Array, colour: Colour, width: float) -> Layer:
    cells = np.arange(2 * len(starts)).reshape(2, -1).T
    return Layer(np.vstack([starts, ends]), cells, colour=colour, size=width, pickable=False, framed=False)
