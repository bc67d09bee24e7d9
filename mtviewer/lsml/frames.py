"""Orthonormal tangent frames (n, D, d): found locally, compared along edges, and turned to agree."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace

import numpy as np

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.lsml.graph import Graph, Tree
from mtviewer.lsml.small import combine, components, orthonormal, squares, svd
from mtviewer.lsml.solver import robust_weights

BATCH = 4096


def local_frames(points: Array, neighbours: Array, dimension: int) -> Array:
    """PCA of each row of `neighbours`, reweighted so that points of another sheet hardly count."""

    def fit(rows: slice) -> Array:
        near = points[neighbours[rows]] - points[rows, None]
        lengths = squares(near)
        weights = np.exp(-lengths / (np.median(lengths, axis=1, keepdims=True) + 1e-100))
        for _ in range(3):
            centred = near - (weights[:, None] @ near) / weights.sum(axis=1)[:, None, None]
            spread = centred * np.sqrt(weights)[..., None]
            frames = np.linalg.svd(spread, full_matrices=False)[2][:, :dimension].mT
            heights = np.maximum(squares(centred) - squares(centred @ frames), 0)
            weights = robust_weights(heights, 1e-6 * lengths.mean()) ** 2
        return frames

    return np.concatenate(parallel.run(fit, parallel.chunks(len(points), BATCH // 4)))


@dataclass(frozen=True)
class Arcs:
    """Chords between framed points, read as arcs of the manifold. Exact where the bend is circular."""

    leaving: Array
    """The arc's direction times its length, in the first frame."""
    arriving: Array
    """The same in the second frame."""
    turns: Array
    """The orthogonal (d, d) maps that carry coordinates from the second frame to the first."""
    gaps: Array
    """The part of the chord that leaves the manifold, (m, D)."""
    bends: Array
    """The sum of the squared sines of the angles between the two tangent spaces."""
    lengths: Array
    """The chord's squared length."""

    @classmethod
    def between(cls, first: Array, second: Array, chords: Array) -> Arcs:
        left, cosines, right = svd(first.mT @ second)
        half = np.arccos(np.minimum(cosines, 1)) / 2
        middle = (first @ left + second @ right.mT) / (2 * np.cos(half))[..., None, :]
        along = components(middle, chords)
        unbent = along / np.sinc(half / np.pi)
        gaps, bends = chords - combine(middle, along), squares(np.sin(2 * half))
        return cls(
            combine(left, unbent), components(right, unbent), left @ right, gaps, bends, squares(chords)
        )

    @classmethod
    def along(
        cls, graph: Graph, points: Array, frames: Array, field: Callable[[Array], Array] | None = None
    ) -> Arcs:
        """The arcs of a graph's edges. With the `field` that gave the frames, the turns are more exact."""

        def measure(edges: slice) -> Arcs:
            part = graph[edges]
            first, second, chords = frames[part.first], frames[part.second], part.differences(points)
            arcs = cls.between(first, second, chords)
            if field is None:
                return arcs
            sagitta = (combine(first, arcs.leaving) - combine(second, arcs.arriving)) / 8
            middle = field(points[part.first] + chords / 2 + sagitta)
            # Two half steps leave a quarter of one step's error, which adds up on a cone: extrapolate.
            halved = orthonormal((first.mT @ middle) @ (middle.mT @ second))
            return replace(arcs, turns=orthonormal(4 * halved - arcs.turns))

        parts = parallel.run(measure, parallel.chunks(len(graph), BATCH))
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def steps(self, graph: Graph, rotations: Array) -> Array:
        """Each arc in the coordinates of the frames `frames @ rotations`."""
        leaving = components(rotations[graph.first], self.leaving)
        return (leaving + components(rotations[graph.second], self.arriving)) / 2

    def trust(self, noise: float) -> Array:
        """From 1 for a chord along the manifold to 0 for a jump. `noise` is a usual squared gap."""
        return 1 / (1 + squares(self.gaps) / (9 * np.maximum(noise, 1e-3 * self.lengths) + 1e-100))

    def safest_tree(self, graph: Graph, weights: Array) -> Tree:
        """The spanning tree along which frames are least likely to be carried wrongly."""
        lengths = self.lengths / np.median(self.lengths)
        return graph.spanning_tree((self.bends + 0.1 * lengths) / weights)


def carry(tree: Tree, arcs: Arcs) -> Array:
    """The rotations that make every frame agree with its parent's."""
    turns = arcs.turns[tree.edges]
    turns = np.where(tree.senses[:, None, None] > 0, turns.mT, turns)
    turns[0] = np.eye(turns.shape[-1])
    return tree.accumulate(turns, np.matmul)


def unwind(frames: Array, rotations: Array) -> Array:
    """Turn all frames towards one mean frame, unless the manifold bends too far for that.

    Frames carried round a hole in a curved surface come back turned. Smoothing may then settle on a field
    that winds once round the hole, and no such field can be continued across it. This one does not wind.
    """
    if frames.shape[-1] == 1:
        return rotations

    def towards(mean: Array, oriented: Array) -> tuple[Array, Array]:
        left, cosines, right = np.linalg.svd(oriented.mT @ mean)
        sense = np.sign(np.linalg.det(left @ right))
        left[..., -1] *= sense[:, None]
        return left @ right, cosines[:, -2] + sense * cosines[:, -1]

    oriented = frames @ rotations
    some = oriented[:: 1 + len(frames) // 500]
    mean = some[0]
    for _ in range(12):
        mean = orthonormal((some @ towards(mean, some)[0]).mean(axis=0))
    turns, margins = towards(mean, oriented)  # a margin of 0 faces away from the mean, and has no best turn
    return rotations @ turns if np.quantile(margins, 0.01) > 0.5 else rotations


def relax(graph: Graph, arcs: Arcs, weights: Array, rotations: Array) -> Array:
    """Spread the frames' remaining disagreement evenly over all edges, by Gauss–Newton steps."""
    dimension = rotations.shape[-1]
    rows, columns = np.triu_indices(dimension, 1)
    for _ in range(3 if dimension > 1 else 0):
        mismatch = rotations[graph.first].mT @ arcs.turns @ rotations[graph.second]
        twists = (mismatch - mismatch.mT)[:, rows, columns] / 2
        unflipped = np.linalg.det(mismatch) > 0
        angles = np.zeros_like(rotations)
        angles[:, rows, columns] = graph.integrate(twists, weights * unflipped)
        rotations = rotations @ orthonormal(np.eye(dimension) - angles + angles.mT)
        if np.abs(angles).max() < 0.02:
            break
    return rotations
