"""A learned image manifold, and walks along it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.lazy import lazy
from mtviewer.lsml.images import planes
from mtviewer.lsml.images.features import FAINT, Features, unit_grid
from mtviewer.lsml.solver import solve_ridge

_TABLE_SIDE, _TABLE_REACH = 161, 2.5
_LONGEST_GRID = 192


@dataclass(frozen=True, eq=False)
class ImageManifold:
    """Directions along which pictures change. One unit of a coordinate moves the picture by about a pixel."""

    features: Features
    theta: Array
    """(k + 1, s, d): the weights of the patch's responses and of the functions of place."""
    velocity: Array
    """(2, s, d): the displacement that each direction implies, in pixels of the training frames."""
    shading: Array
    """(2, s, d): the gain and the offset that remain. Zero unless they help on the training frames."""
    shape: tuple[int, int]
    """Of the training frames."""
    scale: float
    """How far the frames were shrunk for learning."""
    coordinates: Array
    """(N, d): where the training frames lie, with the middle one at zero."""
    explained: float
    """The share of the differences between consecutive frames that the tangent images account for."""

    @property
    def directions(self) -> int:
        return self.theta.shape[2]

    @property
    def limits(self) -> tuple[Array, Array]:
        """Where walks stop. Far from the data, local features would tear the picture. The others go on."""
        low, high = self.coordinates.min(axis=0), self.coordinates.max(axis=0)
        spare = (high - low) * 0.2 if self.features.kind == "local" else np.inf
        return low - spare, high + spare

    def filters(self) -> Array:
        """(d, s, side, side): each direction's filter for each function of place."""
        return np.einsum("ksd,kyx->dsyx", self.theta[:-1], self.features.bank)

    def tangents(self, picture: ArrayLike) -> Array:
        """H(x): the change of the picture's luma along each direction (d, h, w), at the size of learning."""
        plane = planes.luma(planes.checked(picture, "The picture")) / planes.WHITE
        small = planes.shrink(plane, self.scale / self._zoom(plane.shape))
        return self.features.tangents(small, self.theta)

    def beyond(self, coordinates: ArrayLike) -> bool:
        """Whether any coordinate lies outside the range of the training frames."""
        inside = np.clip(coordinates, self.coordinates.min(axis=0), self.coordinates.max(axis=0))
        return not np.allclose(inside, coordinates, atol=0.01)

    def walk(self, picture: ArrayLike, coordinates: ArrayLike, steps: int = 30) -> Array:
        """Any picture, grey or RGB, moved by these coordinates.

        The steps are composed as displacements and the picture is resampled once, so a long walk stays sharp.
        """
        picture, move = planes.checked(picture, "The picture"), np.atleast_1d(np.asarray(coordinates, float))
        if move.shape != (self.directions,) or not np.isfinite(move).all() or steps < 1:
            raise Refusal(f"A walk needs {self.directions} finite coordinates and at least one step.")
        shape, move = picture.shape[:2], move.clip(*self.limits)
        pixels = planes.grid(shape) + self.displacement(shape, move, steps)
        moved = cv2.remap(picture, pixels[0], pixels[1], planes.LANCZOS, borderMode=cv2.BORDER_REFLECT)
        if self.shading.any():
            span = np.ptp(self.coordinates, axis=0)  # shading grows without bound, so it stops with the data
            tables = self._table(self.shading @ move.clip(-span, span))
            gain, offset = (planes.resize(plane, shape) for plane in _look_up(tables, self._points(shape)))
            moved = (moved.T + FAINT * (gain.T * (moved.T - 0.5) + offset.T)).T
        return np.ascontiguousarray(moved.clip(0, 1))

    def displacement(self, shape: tuple[int, ...], move: Array, steps: int) -> Array:
        """Where each pixel (2, H, W) comes from, relative to itself, by the midpoint rule."""
        half = np.array(self.shape[::-1], np.float32)[:, None, None] / 2
        tables = self._table(self.velocity @ move) / half / steps
        start = points = self._points(shape)
        for _ in range(steps):
            points = points - _look_up(tables, points - _look_up(tables, points) / 2)
        return np.array(
            [planes.resize(plane, shape) for plane in (points - start) * half * self._zoom(shape)]
        )

    def drag(self, shape: tuple[int, ...], place: ArrayLike, shift: ArrayLike) -> Array:
        """The change of coordinates that best moves the pixel at `place` (x, y) by `shift`."""
        zoom, size = self._zoom(shape), np.array(shape[1::-1])
        point = (2 * np.asarray(place, float) + 1 - size) / (zoom * np.array(self.shape[::-1]))
        speeds = zoom * np.einsum("csd,s->cd", self.velocity, self.features.places(point))
        # Where the manifold hardly moves, the ridge keeps a small drag from flinging the picture away.
        ridge = max(0.5 * zoom**2 - np.square(speeds).sum(), 1e-3 * zoom**2)
        return solve_ridge(speeds.T @ speeds, speeds.T @ np.asarray(shift, float), ridge)

    def _zoom(self, shape: tuple[int, ...]) -> float:
        """Features of place are fitted into another picture's centre. Plain patches act on its own pixels."""
        return (
            1.0
            if self.features.kind == "uniform"
            else min(shape[0] / self.shape[0], shape[1] / self.shape[1])
        )

    def _points(self, shape: tuple[int, ...]) -> Array:
        coarse = tuple(min(side, _LONGEST_GRID) for side in shape)
        stretch = np.divide(shape, self.shape)[::-1] / self._zoom(shape)
        return unit_grid(coarse) * stretch.astype(np.float32)[:, None, None]

    @lazy
    def _places(self) -> Array:
        return self.features.places(_TABLE_REACH * unit_grid((_TABLE_SIDE, _TABLE_SIDE)))

    def _table(self, weights: Array) -> Array:
        return np.tensordot(weights.astype(np.float32), self._places, 1)


def _look_up(tables: Array, points: Array) -> Array:
    x, y = (points / _TABLE_REACH + 1) * (_TABLE_SIDE / 2) - 0.5
    return np.array(
        [cv2.remap(table, x, y, planes.LINEAR, borderMode=cv2.BORDER_REPLICATE) for table in tables]
    )
