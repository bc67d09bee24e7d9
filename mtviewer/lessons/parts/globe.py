"""Classes of points on the sphere, and the ink that shows them."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from mtviewer.arrays import Array
from mtviewer.lessons.parts.lesson import Point
from mtviewer.manifolds.sphere import Sphere
from mtviewer.render.camera import Camera
from mtviewer.render.ink import Ball, Dots, Ink, InkPanel, Line
from mtviewer.render.theme import MODEL_COLOURS, Colour
from mtviewer.stats.mean import karcher_mean
from mtviewer.stats.pca import Pca, fit_pca

SPHERE = Sphere()
CAMERA = Camera(reach=(1.12, 1.12), elevation=16)
SOURCE, TARGET, TRANSPORTED, BLENDED = (
    MODEL_COLOURS[name] for name in ("source", "target", "transported", "blended")
)
SPREAD = 2.0
"""The number of standard deviations at which ellipses are drawn."""

_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 61)).view(float).reshape(-1, 2)
_SQUARE = np.exp(1j * np.radians(np.arange(0, 361, 5))).view(float).reshape(-1, 2)
_SQUARE /= np.abs(_SQUARE).max(axis=1, keepdims=True)
_OPPOSITE = np.cos(np.radians(177))


def place(east: float, north: float) -> Point:
    """The point at a longitude and a latitude, in degrees. Longitude 0 faces the viewer."""
    east, north = np.radians([east, north])
    return float(np.sin(east) * np.cos(north)), float(np.sin(north)), float(np.cos(east) * np.cos(north))


def rotation(degrees: float) -> Array:
    """Its rows are x and y, turned anticlockwise."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def turn(first: Array, second: Array) -> float:
    """The degrees from one plane vector to another, anticlockwise."""
    return float(np.degrees(np.arctan2(first[0] * second[1] - first[1] * second[0], first @ second)))


def distance(start: Array, end: Array) -> float:
    return float(np.linalg.norm(SPHERE.log(start, end[None])))


def geodesic(start: Array, end: Array, share: float = 1.0) -> Array:
    """Points along the shortest way, up to a share of it."""
    return SPHERE.exp(start, np.linspace(0, share, 33)[:, None] * SPHERE.log(start, end[None]))


def opposite_remark(*pairs: tuple[Array, Array]) -> str:
    """An explanation if the ends of any path are opposite, or as nearly as a hand can set them."""
    if all(start @ end > _OPPOSITE for start, end in pairs):
        return ""
    return (
        "These points are all but opposite. Every direction is then a shortest way, and each transports "
        "differently. One is shown: the least nudge picks another."
    )


@cache
def normal_draws(count: int, seed: int = 0) -> Array:
    """Standard normal pairs, less their mean. A larger count adds to the same draws."""
    draws = np.random.default_rng(seed).normal(size=(count, 2))
    return draws - draws.mean(axis=0)


def axes_of(model: Pca) -> Array:
    """The model's modes, each one standard deviation long."""
    return np.sqrt(model.variances)[:, None] * model.basis


def learn(centre: Array, tangents: Array) -> tuple[Array, Pca]:
    """The points that the tangents reach, with the PCA at their Karcher mean."""
    points = SPHERE.exp(centre, tangents)
    mean = karcher_mean(SPHERE, points, start=centre).point
    return points, fit_pca(mean, SPHERE.log(mean, points))


def lifted(base: Array, tangents: ArrayLike) -> Array:
    """Where tangents end in space, in the plane that touches the sphere at `base`."""
    return base + np.asarray(tangents) @ SPHERE.frame(base)


def globe(ink: Iterable[Ink], title: str = "", accent: Colour | None = None) -> InkPanel:
    return InkPanel(title, (), accent=accent, ink=[Ball(), _graticule(), *ink])


def plane(base: Array, colour: Colour) -> Line:
    """A square of the tangent plane."""
    return Line(lifted(base, 0.54 * _SQUARE), colour, 1.5, opacity=0.7, fill=0.11)


def ellipse(centre: Array, axes: Array, colour: Colour, dashed: bool = False, fill: float = 0.16) -> Line:
    """The ellipse of a covariance whose one or two `axes` are vectors in space."""
    return Line(centre + SPREAD * _CIRCLE[:, : len(axes)] @ axes, colour, 3, dashed=dashed, fill=fill)


def arrows(centre: Array, vectors: Array, colour: Colour, width: float = 3.5, opacity: float = 1.0) -> Line:
    """Vectors in space, from one point."""
    shafts = centre + np.linspace(0, 1, 9)[:, None] * np.atleast_2d(vectors)[:, None]
    return Line(shafts, colour, width, opacity, arrow=True)


def tangent_arrows(
    base: Array, tangents: Array, colour: Colour, width: float = 4.5, opacity: float = 1.0
) -> Line:
    return arrows(base, tangents @ SPHERE.frame(base), colour, width, opacity)


def model_ink(model: Pca, colour: Colour, with_axes: bool = True) -> list[Ink]:
    """A PCA in its tangent plane."""
    axes = axes_of(model) @ SPHERE.frame(model.mean)
    return [ellipse(model.mean, axes, colour), *[arrows(model.mean, SPREAD * axes, colour)] * with_axes]


def tangent_dots(base: Array, tangents: Array, colour: Colour, size: float = 5.0) -> Dots:
    return Dots(lifted(base, tangents), colour, size, 0.75)


def route(start: Array, end: Array) -> Line:
    return Line(geodesic(start, end), "text", 2, opacity=0.7, dashed=True)


@cache
def _graticule() -> Line:
    round_about = np.linspace(0, 360, 61)
    meridians = [[place(east, north) for north in round_about] for east in range(0, 180, 30)]
    parallels = [[place(east, north) for east in round_about] for north in range(-60, 90, 30)]
    return Line(np.array(meridians + parallels), "muted", 0.6, opacity=0.3)
