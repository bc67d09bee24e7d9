"""Relates any point to the learned manifold through the training points nearest to it."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csgraph
from sklearn.neighbors import NearestNeighbors

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.lazy import lazy
from mtviewer.lsml.field import TangentField
from mtviewer.lsml.frames import BATCH, Arcs
from mtviewer.lsml.small import combine, components, squares
from mtviewer.lsml.solver import robust_weights
from mtviewer.lsml.unrolling import Layout
from mtviewer.lsml.walking import straighten, walk
from mtviewer.progress import SILENT, Progress

_VOTERS = 5
_FIDELITY = 0.3  # how strongly a denoised point is held to where it was, against one edge


class Atlas:
    def __init__(self, field: TangentField, anchors: Array, layout: Layout) -> None:
        self.field, self.anchors, self.layout = field, anchors, layout
        voters = min(_VOTERS, len(anchors))
        self._in_space = NearestNeighbors(n_neighbors=voters).fit(anchors)
        self._in_layout = NearestNeighbors(n_neighbors=min(2 * voters, len(anchors))).fit(layout.coordinates)
        self._surface = _denoise(anchors, layout)

    def embed(self, points: Array, progress: Progress = SILENT) -> Array:
        """The median of the steps from the nearest anchors. An anchor keeps its own place."""
        everyone = self._in_space.kneighbors(points, return_distance=False)

        def place(rows: slice) -> Array:
            near = everyone[rows]
            placed = self.layout.coordinates[near[:, 0]]
            new = squares(points[rows] - self.anchors[near[:, 0]]) > 1e-24
            if new.any():
                arcs = self._arcs(self.anchors, near[new], points[rows][new])
                placed[new] = np.median(self.layout.coordinates[near[new]] + arcs.leaving, axis=1)
            return placed

        return _in_batches(place, len(points), progress)

    def denoise(self, points: Array, progress: Progress = SILENT) -> Array:
        """Move each point along its normals, onto the surface through the denoised anchors."""
        everyone = self._in_space.kneighbors(points, return_distance=False)

        def settle(rows: slice) -> Array:
            gaps = self._arcs(self._surface, everyone[rows], points[rows]).gaps
            return points[rows] - np.median(gaps, axis=1)

        return _in_batches(settle, len(points), progress)

    def reconstruct(self, coordinates: Array, progress: Progress = SILENT) -> Array:
        """Walk from the nearest anchors, and blend the arrivals so that the surface has no steps."""
        distances, everyone = self._in_layout.kneighbors(coordinates)
        weights = (1.001 - distances / (distances[:, -1:] + 1e-100)) ** 2

        def arrive(rows: slice) -> Array:
            near = everyone[rows]
            offsets = coordinates[rows, None] - self.layout.coordinates[near]
            velocities = combine(self.layout.frames[near], offsets).reshape(near.size, -1)
            ends = walk(self.field, self._surface[near.ravel()], velocities, 3)[-1].reshape(*near.shape, -1)
            return components(ends, weights[rows]) / weights[rows].sum(axis=1, keepdims=True)

        return _in_batches(arrive, len(coordinates), progress)

    def geodesic(self, ends: Array, count: int) -> Array:
        source, target = self._in_space.kneighbors(ends, 1, return_distance=False)[:, 0]
        if self.layout.pieces[source] != self.layout.pieces[target]:
            raise Refusal("The two points lie on separate pieces of the manifold, so no path joins them.")
        previous = csgraph.dijkstra(self._roads, directed=False, indices=target, return_predecessors=True)[1]
        route = [source]
        while route[-1] != target:
            route.append(previous[route[-1]])
        return straighten(
            self.field, np.vstack([ends[0], self._surface[route], ends[1]]), count, self.denoise
        )

    @lazy
    def _roads(self) -> Array:
        # Noise can disguise a jump between sheets, which shows once it is gone.
        arcs = Arcs.along(self.layout.graph, self._surface, self.layout.frames)
        graph = self.layout.graph[squares(arcs.gaps) < 0.05 * arcs.lengths].joined(self._surface)
        # Favouring short edges keeps the route close to the surface.
        return graph.matrix(squares(graph.differences(self._surface)) ** 0.6 + 1e-100)

    def _arcs(self, anchors: Array, near: Array, points: Array) -> Arcs:
        chords = points[:, None] - anchors[near]
        return Arcs.between(self.layout.frames[near], self.field(points)[:, None], chords)


def _denoise(points: Array, layout: Layout) -> Array:
    """Slide the points along their normals until the edges lie in the field."""
    graph, frames = layout.graph, layout.frames
    if not len(graph):
        return points
    gaps = Arcs.along(graph, points, frames).gaps
    weights = robust_weights(squares(gaps), 1e-100)
    gather = graph.incidence.T.multiply(weights).tocsr()
    stiffness = abs(gather).sum(axis=1)[:, None] + _FIDELITY
    moves = np.zeros_like(points)
    for _ in range(6):
        pull = (gather @ (gaps + graph.differences(moves)) + _FIDELITY * moves) / stiffness
        moves -= pull - combine(frames, components(frames, pull))
    return points + moves


def _in_batches(work: Callable[[slice], Array], count: int, progress: Progress) -> Array:
    return np.concatenate(parallel.run(work, parallel.chunks(count, BATCH // 4), progress))
