"""Tangent distance: how close two pictures can come when each slides along its learned tangents."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.lsml.images import planes
from mtviewer.lsml.images.features import Features
from mtviewer.lsml.images.pairs import PatchPairs
from mtviewer.lsml.solver import solve_ridge
from mtviewer.progress import SILENT, Progress

_FEATURES = Features("affine", side=3)
_MOST_DIRECTIONS = 30  # one for each feature
_NEIGHBOURS, _MOST_PAIRS = 5, 5000
_RIDGE, _ROUNDS = 1e-3, 15
_STIFFNESS = 0.3
_PAIRS_A_TASK = 20_000


@dataclass(frozen=True, eq=False)
class TangentDistance:
    theta: Array

    def tangents(self, pictures: ArrayLike) -> Array:
        """(N, d, H, W) for grey pictures (N, H, W)."""
        return np.array([_FEATURES.tangents(picture, self.theta) for picture in _grey(pictures)])

    def between(self, queries: ArrayLike, library: ArrayLike) -> Array:
        """The two-sided distance (Q, L) from each query to each picture of the library."""
        if np.shape(queries)[1:3] != np.shape(library)[1:3]:
            raise Refusal("The queries and the library must be pictures of one size.")
        (x, tx), (y, ty) = self._planes(queries), self._planes(library)
        count, size = tx.shape[1:]
        own_x, own_y = np.einsum("nap,np->na", tx, x), np.einsum("nap,np->na", ty, y)
        gram_x, gram_y = tx @ tx.mT, ty @ ty.mT

        def rows(part: slice) -> Array:
            q = len(x[part])
            cross = (tx[part].reshape(-1, size) @ ty.reshape(-1, size).T).reshape(q, count, len(y), count)
            gram = np.empty((q, len(y), 2 * count, 2 * count))
            gram[..., :count, :count], gram[..., count:, count:] = gram_x[part, None], gram_y
            gram[..., :count, count:], gram[..., count:, :count] = (
                cross.transpose(0, 2, 1, 3),
                cross.transpose(0, 2, 3, 1),
            )
            along = np.concatenate(
                [own_x[part, None] - (tx[part] @ y.T).mT, (ty @ x[part].T).transpose(2, 0, 1) - own_y],
                axis=-1,
            )
            saved = (along * solve_ridge(gram, along[..., None], _STIFFNESS)[..., 0]).sum(axis=-1)
            return np.sqrt(np.maximum(squared_distances(x[part], y) - saved, 0))

        return np.concatenate(parallel.run(rows, parallel.chunks(len(x), _PAIRS_A_TASK // len(y))))

    def _planes(self, pictures: ArrayLike) -> tuple[Array, Array]:
        grey, tangents = _grey(pictures).astype(float), self.tangents(pictures).astype(float)
        return grey.reshape(len(grey), -1), tangents.reshape(*tangents.shape[:2], -1)


def squared_distances(queries: Array, library: Array) -> Array:
    """Euclidean, between every two pictures."""
    x, y = (pictures.reshape(len(pictures), -1).astype(float) for pictures in (queries, library))
    return np.maximum((x * x).sum(axis=1)[:, None] + (y * y).sum(axis=1) - 2 * x @ y.T, 0)


def learn_tangent_distance(
    pictures: ArrayLike, directions: int = 4, progress: Progress = SILENT
) -> TangentDistance:
    """Learn from unlabelled pictures (N, H, W), each paired with its nearest neighbours."""
    if not 1 <= directions <= _MOST_DIRECTIONS:
        raise Refusal(f"The number of directions must be from 1 to {_MOST_DIRECTIONS}, not {directions}.")
    # A picture's copies would be its nearest neighbours, and show no change.
    grey = np.array(list({picture.tobytes(): picture for picture in _grey(pictures)}.values()))
    if len(grey) < 3:
        raise Refusal("Tangent distance is learned from at least three pictures that differ.")
    progress.stage("Learning the tangents")
    chosen = np.unique(np.linspace(0, len(grey) - 1, _MOST_PAIRS // _NEIGHBOURS).astype(int))
    nearest = np.argsort(squared_distances(grey[chosen], grey), axis=1)[:, 1 : _NEIGHBOURS + 1]
    responses = {index: _FEATURES.responses(grey[index]) for index in np.union1d(chosen, nearest)}
    pairs = PatchPairs.of(
        _FEATURES.example((responses[one] + responses[other]) / 2, grey[other] - grey[one])
        for one, others in zip(chosen, nearest, strict=True)
        for other in others
    )
    theta = pairs.learn(pairs.guess(directions, _RIDGE), _RIDGE, _ROUNDS, progress).theta
    # Orthonormal on average, so that one stiffness suits every direction.
    values, vectors = np.linalg.eigh(pairs.project(theta)[0].mean(axis=0))
    theta = theta @ vectors / np.sqrt(values + 1e-9 * values.max())
    return TangentDistance(theta.reshape(len(_FEATURES.bank) + 1, -1, directions))


def _grey(pictures: ArrayLike) -> Array:
    return np.array(
        [planes.luma(picture) / planes.WHITE for picture in planes.checked_frames(np.asarray(pictures))]
    )
