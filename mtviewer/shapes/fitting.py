"""Fits a model's coefficients to vertices: to all of them, or to some with the model as the prior."""

import threading
from typing import NamedTuple

import numpy as np

from mtviewer import parallel
from mtviewer.arrays import Array, kernel
from mtviewer.progress import SILENT, Progress
from mtviewer.shapes.alignment import fitted_onto, vertex_distances
from mtviewer.shapes.decoding import BATCH
from mtviewer.shapes.spaces import ShapeSpace
from mtviewer.stats.pca import Pca
from mtviewer.stats.products import combine, inner_products, leading_axes

_MOST_MESHES = 10
_LEAST_GAIN = 0.2
"""A fit ends after a step that gains less than this share, for the next gains several times less."""
_LEAST_POSTERIOR_GAIN = 0.01
_NEAR = 0.5
"""A vertex pulls in proportion to its distance up to this share of the mean distance, and then no harder."""
_UNSEEN = 1e-7
"""Directions that move the vertices by less than this share of the strongest one's square are left alone."""


class Fit(NamedTuple):
    """The coefficients (N, k), and the mean distances (N,) that they leave at the observed vertices."""

    scores: Array
    distances: Array


class Scratch(threading.local):
    """Each thread's room for tangents and pulls. New memory for every step would cost a sixth more."""

    def __init__(self) -> None:
        self._room = np.empty(0, np.float32)

    def arrays(self, count: int, *widths: int) -> list[Array]:
        if len(self._room) < count * sum(widths):
            self._room = np.empty(count * sum(widths), np.float32)
        parts = np.split(self._room, count * np.cumsum(widths))
        return [part.reshape(count, width) for part, width in zip(parts, widths, strict=False)]


def frame_slopes(space: ShapeSpace, pca: Pca, typical: Array, progress: Progress = SILENT) -> Array:
    """The decoder's Jacobian (F, 3V) at the mean, along each row of the model's frame."""
    slopes = np.empty((len(pca.frame), typical.size), np.float32)

    def fill(rows: slice) -> None:
        slopes[rows] = space.slopes(pca.mean, pca.frame[rows]).reshape(-1, typical.size)

    parallel.run(fill, parallel.chunks(len(slopes), BATCH), progress.quiet())
    return slopes


class VertexFit:
    """Minimises ‖mesh(c) − subject‖² + noise · Σ c²/variance over the coefficients c and a rigid motion.

    Only the `observed` vertices count, and `noise` is the variance of one of their coordinates. Without
    noise there is no prior, and it minimises their mean distance, which is what the vertex error measures.
    Each step is Gauss-Newton's with the Jacobian at the mean, `slopes`, so one inverse serves all subjects.
    """

    def __init__(
        self,
        space: ShapeSpace,
        pca: Pca,
        typical: Array,
        slopes: Array,
        observed: Array,
        noise: float,
        scratch: Scratch,
    ) -> None:
        self._scratch = scratch
        self._space, self._pca, self._typical, self._noise = space, pca, typical, noise
        self._observed = observed.astype(np.uint32)
        self._seen = np.zeros(len(typical), np.float32)
        self._seen[observed] = 1
        seen = np.repeat(self._seen, 3)
        self._motions = _rigid_motions(space.decode(pca.mean[None], typical)[0], self._seen)
        slopes = slopes[: pca.modes] if pca.axes is None else combine(pca.axes, slopes)
        # The pose takes up the rigid part of each mode.
        rigid = slopes @ (self._motions * seen).T @ self._motions
        self._slopes = np.subtract(slopes, rigid, out=rigid)
        self._seen_slopes = self._slopes if seen.all() else self._slopes * seen
        gram = inner_products(self._seen_slopes, self._seen_slopes)
        self._stiffness = noise / np.maximum(pca.variances, 1e-12 * pca.variances.max(initial=1e-30))
        floor = 0.0 if noise else _UNSEEN * np.diagonal(gram).max(initial=0.0)
        values, axes = leading_axes(gram + np.diag(self._stiffness), floor=floor)
        self._root = axes / np.sqrt(values)[:, None]
        self._starts: dict[VertexFit, Array] = {}

    def fit(self, vertices: Array, start: Array, progress: Progress = SILENT) -> Fit:
        """Improve the coefficients `start` (N, k) for the meshes (N, V, 3), in any pose. None gets worse."""
        return self._descend(vertices, start.astype(float), 0, progress)

    def follow(self, vertices: Array, leader: VertexFit, led: Fit, progress: Progress = SILENT) -> Fit:
        """Start from the fit of a model at the same mean, which has taken the long first step already."""
        if leader not in self._starts:
            self._starts[leader] = (
                inner_products(leader._slopes, self._seen_slopes) @ self._root.T @ self._root
            )
        return self._descend(vertices, led.scores @ self._starts[leader], 1, progress)

    def _descend(self, vertices: Array, trial: Array, first_step: int, progress: Progress) -> Fit:
        best, active = trial.copy(), np.arange(len(trial))
        costs, distances = np.full(len(trial), np.inf), np.zeros(len(trial))
        least_gain = _LEAST_POSTERIOR_GAIN if self._noise else _LEAST_GAIN
        for step in range(first_step, _MOST_MESHES):
            progress.check()
            # The first step is long, and plain least squares takes it best.
            pulls, distance, squares = self._pulls(trial, vertices, active, step > 0 and not self._noise)
            cost = squares + np.square(trial) @ self._stiffness if self._noise else distance
            # Each kind of step gets a try.
            going = (step < 2) | (cost < (1 - least_gain) * costs[active])
            better = cost < costs[active]
            best[active[better]], costs[active[better]] = trial[better], cost[better]
            distances[active[better]] = distance[better]
            if not going.any():
                break
            active, trial = active[going], trial[going]
            pull = (pulls if going.all() else pulls[going]) @ self._seen_slopes.T - trial * self._stiffness
            trial += pull @ self._root.T @ self._root
        return Fit(best, distances)

    def variances(self) -> Array:
        """The posterior's expected squared distance (V,) from each fitted vertex, pose included."""
        spread = np.concatenate([combine(self._root, self._slopes), self._motions])
        return self._noise * np.einsum("kc,kc->c", spread, spread).reshape(-1, 3).sum(axis=1)

    def _pulls(self, scores: Array, vertices: Array, rows: Array, capped: bool) -> tuple[Array, Array, Array]:
        """How the subjects pull on the meshes (n, 3V), their mean distances, and their sums of squares."""
        pca = self._pca
        tangents, pulls = self._scratch.arrays(len(rows), pca.frame.shape[1], self._typical.size)
        if 2 * pca.modes < len(pca.frame) or pca.axes is None:
            np.matmul(scores.astype(np.float32), pca.basis, out=tangents)
        else:
            np.matmul((scores @ pca.axes).astype(np.float32), pca.frame, out=tangents)
        means, squares = np.empty((2, len(rows)))
        for start in range(0, len(rows), BATCH):
            part = slice(start, start + BATCH)
            meshes = self._space.decode(self._space.manifold.exp(pca.mean, tangents[part]), self._typical)
            _shift(meshes, self._seen @ meshes / len(self._observed))
            posed = fitted_onto(vertices[rows[part]], meshes, self._observed)
            misses = vertex_distances(posed, meshes)
            means[part], squares[part] = (
                misses @ self._seen / len(self._observed),
                np.square(misses) @ self._seen,
            )
            if capped:
                weights = 1 / np.maximum(misses, (_NEAR * means[part, None] + 1e-30).astype(np.float32))
                weights /= (weights @ self._seen / len(self._observed))[:, None]
            else:
                weights = np.ones_like(misses)
            _weigh(posed.reshape(-1), meshes.reshape(-1), weights.reshape(-1), pulls[part].reshape(-1))
        return pulls, means, squares


@kernel
def _shift(meshes: Array, centres: Array) -> None:
    for n in range(len(meshes)):
        flat, x, y, z = meshes[n].reshape(-1), centres[n, 0], centres[n, 1], centres[n, 2]
        for v in range(len(flat) // 3):
            flat[3 * v], flat[3 * v + 1], flat[3 * v + 2] = (
                flat[3 * v] - x,
                flat[3 * v + 1] - y,
                flat[3 * v + 2] - z,
            )


@kernel
def _weigh(posed: Array, meshes: Array, weights: Array, out: Array) -> None:
    for v in range(len(weights)):
        for axis in range(3):
            out[3 * v + axis] = weights[v] * (posed[3 * v + axis] - meshes[3 * v + axis])


def _rigid_motions(mesh: Array, seen: Array) -> Array:
    """Small turns and shifts of the whole mesh (at most 6, 3V), orthonormal over the seen vertices."""
    arms = mesh - seen @ mesh / seen.sum()
    turns = np.cross(np.eye(3)[:, None], arms / (np.abs(arms).max() or 1.0))
    motions = np.concatenate([turns, np.broadcast_to(np.eye(3)[:, None], turns.shape)]).reshape(6, -1)
    values, axes = leading_axes(motions * np.repeat(seen, 3) @ motions.T)
    return (axes / np.sqrt(values)[:, None] @ motions).astype(np.float32)
