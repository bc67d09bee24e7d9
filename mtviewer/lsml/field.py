"""The tangent field H(x) = Θ φ(x) of a point manifold, and its least-squares problem."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.cluster import kmeans_plusplus

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.lazy import lazy
from mtviewer.lsml.frames import BATCH
from mtviewer.lsml.small import orthonormal, squares


@dataclass(frozen=True)
class RadialBasis:
    """Gaussians divided by their sum, so that the field neither fades nor underflows far from the data."""

    centres: Array
    width: float

    @classmethod
    def covering(cls, points: Array, size: int, rng: np.random.Generator) -> RadialBasis:
        """Centres by k-means; the width is twice the usual distance from one to the next."""
        points = points[: max(2000, 10 * size)]
        centres = kmeans_plusplus(points, size, random_state=rng.integers(2**31))[0]
        for _ in range(8):
            owners = (points @ centres.T - squares(centres) / 2).argmax(axis=1)
            # Each centre counts as a member of its own cluster, which therefore is never empty.
            np.add.at(centres, owners, points)
            centres /= 1 + np.bincount(owners, minlength=size)[:, None]
        spacing = np.sort(cdist(centres, centres), axis=1)[:, min(1, size - 1)]
        return cls(centres, 2 * float(np.median(spacing)) or 1.0)

    def __call__(self, points: Array) -> Array:
        exponents = (points @ self.centres.T - squares(self.centres) / 2) / self.width**2
        # The floor keeps products of features out of the subnormal range, where arithmetic crawls.
        return np.maximum(softmax(exponents, axis=1), 1e-30)


@dataclass(frozen=True)
class TangentField:
    basis: RadialBasis
    theta: Array
    """(f·d, D)."""
    pull: Array | None = None
    """(D, D): how far the tangent spaces are drawn towards holding each direction."""

    def __call__(self, points: Array) -> Array:
        """Orthonormal tangents, (n, D, d)."""
        batches = parallel.chunks(len(points), BATCH)
        return np.concatenate(parallel.run(lambda rows: self._frames(points[rows]), batches))

    def steadied(self, places: Array, noise: float) -> TangentField:
        """With its wobble about any direction that it nearly always holds shrunk, after James and Stein.

        `noise` is the squared sine that estimation error alone would give. Such wobble is small, but it adds
        up along a bent strip and curves the embedding.
        """
        columns = np.hstack(list(self(places)))
        held, directions = np.linalg.eigh(columns @ columns.T / len(places))
        shares = noise / np.maximum(1 - held, noise + 1e-100)
        return replace(self, pull=directions * shares @ directions.T)

    def _frames(self, points: Array) -> Array:
        frames = orthonormal(_evaluate(self.basis(points), self.theta).mT)
        if self.pull is None:
            return frames
        pulled = self.pull @ frames
        return orthonormal(frames + pulled - frames @ (frames.mT @ pulled))


@dataclass(frozen=True)
class PointPairs:
    """The solver's `Pairs` for chords between points, with the basis taken at each chord's middle."""

    features: Array
    chords: Array

    @lazy
    def energies(self) -> Array:
        return squares(self.chords)

    def project(self, theta: Array) -> tuple[Array, Array]:
        tangents = _evaluate(self.features, theta)
        return np.einsum("max,mbx->mab", tangents, tangents), np.einsum("max,mx->ma", tangents, self.chords)

    def design(self, coefficients: Array, edges: slice = slice(None)) -> Array:
        """Z, with rows φ ⊗ ε."""
        features, coefficients = self.features[edges], coefficients[edges]
        design = np.empty((*features.shape, coefficients.shape[1]))
        for direction, column in enumerate(coefficients.T):
            np.multiply(features, column[:, None], out=design[..., direction])
        return design.reshape(len(design), -1)

    def normal_equations(self, coefficients: Array, weights: Array) -> tuple[Array, Array]:
        roots = np.sqrt(weights)[:, None]
        coefficients, chords = coefficients * roots, self.chords * roots

        def products(edges: slice) -> Array:
            design = self.design(coefficients, edges)
            return np.hstack([design.T @ design, design.T @ chords[edges]])

        both = parallel.total(products, parallel.chunks(len(chords), BATCH // 2))
        return both[:, : len(both)], both[:, len(both) :]


def _evaluate(features: Array, theta: Array) -> Array:
    """Hᵀ, (n, d, D)."""
    return (features @ theta.reshape(features.shape[1], -1)).reshape(len(features), -1, theta.shape[1])
