"""The two shape spaces: each pairs a manifold with the way to it from aligned vertices, and back."""

from typing import Protocol

import numpy as np

from mtviewer.arrays import Array
from mtviewer.lazy import lazy
from mtviewer.manifolds.base import Manifold
from mtviewer.manifolds.euclidean import Euclidean
from mtviewer.manifolds.lie_bodies import LieBodies
from mtviewer.shapes.alignment import used_vertices
from mtviewer.shapes.cohort import COLLAPSED
from mtviewer.shapes.decoding import Decoder
from mtviewer.shapes.encoding import collapsed, encode


class ShapeSpace(Protocol):
    """`typical` is a cohort's vertex mean. It fills in what an encoding lacks or loses."""

    @property
    def manifold(self) -> Manifold: ...

    def encode(self, vertices: Array, typical: Array) -> Array: ...

    def decode(self, points: Array, typical: Array) -> Array: ...

    def slopes(self, base: Array, tangents: Array) -> Array:
        """The derivatives (N, V, 3) of the decoded vertices along tangents at `base`."""
        ...

    def resolution(self, rounding: float) -> float:
        """How far a point moves when each coordinate of its mesh moves by `rounding`."""
        ...


class VertexSpace:
    """Plain vertex coordinates."""

    def __init__(self, vertex_count: int) -> None:
        self.manifold = Euclidean(3 * vertex_count)

    def encode(self, vertices: Array, typical: Array) -> Array:
        return vertices.reshape(len(vertices), -1)

    def decode(self, points: Array, typical: Array) -> Array:
        return points.reshape(len(points), self.manifold.dim // 3, 3)

    def slopes(self, base: Array, tangents: Array) -> Array:
        return self.decode(tangents, base)

    def resolution(self, rounding: float) -> float:
        return rounding * self.manifold.dim**0.5


class LieSpace:
    """Lie Bodies over the triangles `corners` (T, 3) of the `reference` mesh, with `weights` (T,)."""

    def __init__(self, reference: Array, corners: Array, weights: Array) -> None:
        self.reference, self.corners = reference, corners.astype(np.uint32)
        self.manifold = LieBodies(weights)
        radius = np.sqrt(np.square(reference).sum() / len(used_vertices(corners)))
        self._least_height = COLLAPSED * radius
        self._point = encode(reference.astype(np.float32)[None], corners, self._least_height)[0]
        # A triangle that has collapsed even in the reference is held constant, as a tiny regular one.
        self._collapsed = collapsed(self._point)
        self._point[:, self._collapsed] = [
            [1],
            [0],
            [0],
            [0],
            [0.5],
            [0.75**0.5],
            [np.log(self._least_height)],
        ]

    def encode(self, vertices: Array, typical: Array) -> Array:
        """A collapsed triangle takes the typical mesh's."""
        points = encode(vertices, self.corners, self._least_height)
        missing = collapsed(points) | self._collapsed
        if missing.any():
            usual = encode(typical.astype(np.float32)[None], self.corners, self._least_height)[0]
            usual = np.where(collapsed(usual) | self._collapsed, self._point, usual)
            subjects, triangles = np.nonzero(missing)
            points[subjects, :, triangles] = usual.T[triangles]
        return points

    def decode(self, points: Array, typical: Array) -> Array:
        """Separate components are placed as in the typical mesh."""
        return self._decoder.decode(points, typical)

    def slopes(self, base: Array, tangents: Array) -> Array:
        # Central differences, with steps that strain no triangle by more than a few percent.
        rows = np.abs(tangents).reshape(len(tangents), -1, len(self.corners))
        strains = (rows.max(axis=1) / np.sqrt(self.manifold.weights)).max(axis=1, keepdims=True)
        steps = (0.03 / np.maximum(strains, 1e-20)).astype(np.float32)
        ahead, behind = (
            self.decode(self.manifold.exp(base, step * tangents), self.reference) for step in (steps, -steps)
        )
        return (ahead - behind) / (2 * steps[:, :, None])

    @property
    def components(self) -> int:
        """The number of separate surfaces."""
        return len(np.unique(self._decoder.components[self.corners]))

    def resolution(self, rounding: float) -> float:
        heights = np.exp(self._point[6].astype(float)) * self._point[5]
        # One sliver must not drown the real modes of all other triangles.
        heights = np.maximum(heights, np.median(heights) / 30)
        from_vertices = rounding * np.sqrt(8 * (self.manifold.weights / heights**2).sum())
        return float(from_vertices + 4 * np.finfo(np.float32).eps * self.manifold.dim**0.5)

    @lazy
    def _decoder(self) -> Decoder:
        return Decoder(self.reference, self.corners, self._point, self._collapsed)
