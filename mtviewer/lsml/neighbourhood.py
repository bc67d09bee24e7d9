"""Finds the scale at which a cloud looks most like a manifold, and the graph at that scale."""

from dataclasses import dataclass

import numpy as np

from mtviewer.arrays import Array
from mtviewer.lsml.frames import local_frames
from mtviewer.lsml.graph import Graph, nearest

_PROBES = 300
_FEWEST_THINNED = 1000
_REACH = 1.5  # chords may be longer than a flat patch is wide, because the midpoint rule allows for the bend


@dataclass(frozen=True)
class Neighbourhood:
    """The points that the model is built on, how they are linked, and a first guess at their tangents."""

    points: Array
    groups: Array
    neighbours: int
    graph: Graph
    """Connected, if need be by edges that jump."""
    frames: Array

    @classmethod
    def survey(
        cls, points: Array, groups: Array, dimension: int, neighbours: int | None, rng: np.random.Generator
    ) -> Neighbourhood:
        """`points` are distinct and in random order."""
        if neighbours is None:
            kept, patch = _flattest(points, groups, dimension)
            points, groups, neighbours = points[:kept], groups[:kept], round(_REACH * patch)
        else:
            patch = max(round(neighbours / _REACH), dimension + 1)
        found = nearest(points, groups, max(neighbours, patch))
        graph = Graph.among(found[:, 1 : neighbours + 1], rng).joined(points)
        frames = local_frames(points, found[:, : patch + 1], dimension)
        return cls(points, groups, min(neighbours, len(points) - 1), graph, frames)

    def weigh(self, graph: Graph, trust: Array) -> Array:
        """Edge weights: next to nothing for a jump, or for an edge between two manifolds."""
        return np.maximum(trust**2 * (graph.differences(self.groups) == 0), 1e-9)


def _flattest(points: Array, groups: Array, dimension: int) -> tuple[int, int]:
    """How many points to keep, and how many neighbours among them make the thinnest patches.

    Noise thickens a small patch and curvature a large one. In a dense noisy cloud the best patch holds
    thousands of points, so it is sought among fewer.
    """
    ladder = [round((2 * dimension + 4) * 1.5**rung) for rung in range(7)]
    thickness: dict[tuple[int, int], float] = {}
    kept, sizes = len(points), [size for size in ladder if size < len(points) / 3]
    while sizes and (kept == len(points) or kept >= _FEWEST_THINNED):
        patches = points[nearest(points[:kept], groups[:kept], sizes[-1], slice(_PROBES))]
        thickness |= {(kept, size): _thickness(patches[:, : size + 1], dimension) for size in sizes}
        kept, sizes = kept // 3, sizes[-3:]
    few = len(points), max(dimension + 1, len(points) // 3)
    return min(thickness, key=thickness.__getitem__, default=few)


def _thickness(patches: Array, dimension: int) -> float:
    """The variance off the tangent space over the least variance in it, for the median patch."""
    size = patches.shape[1] - 1
    variances = np.linalg.svd(patches - patches.mean(axis=1, keepdims=True), compute_uv=False) ** 2 + 1e-100
    narrowest = variances[:, dimension - 1]
    ratios = variances[:, dimension:].sum(axis=1) / narrowest * size / (size - dimension)
    # A patch within one scan line is thin, but shows only one of the directions.
    return max(float(np.median(ratios + (narrowest < 0.01 * variances[:, 0]))), 1e-9)
