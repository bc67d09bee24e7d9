"""Symmetric positive definite matrices, and products of them, under the affine-invariant metric."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import isqrt

import numpy as np

from mtviewer.arrays import Array

# Above this size one matrix fills the vector units by itself, and LAPACK is the faster.
LARGEST_BATCHED = 32


@cache
def _layout(size: int) -> tuple[Array, Array, Array]:
    """Each coordinate's place in a flat matrix, each entry's coordinate, and the coordinates' weights."""
    rows, columns = np.triu_indices(size)
    entries = np.empty((size, size), np.intp)
    entries[rows, columns] = entries[columns, rows] = np.arange(len(rows))
    return rows * size + columns, entries, np.where(rows == columns, 1.0, np.sqrt(2.0))


def pack(matrices: Array) -> Array:
    """The upper triangles of (..., n, n) in row order, off-diagonal entries times √2."""
    size = matrices.shape[-1]
    places, _, weights = _layout(size)
    return matrices.reshape(*matrices.shape[:-2], size * size).take(places, axis=-1) * weights


def unpack(coordinates: Array) -> Array:
    """The symmetric matrices that `pack` turns into these coordinates."""
    _, entries, weights = _layout(isqrt(2 * coordinates.shape[-1]))
    return (coordinates / weights).take(entries, axis=-1)


def spectral(function: Callable[[Array], Array], matrices: Array) -> Array:
    """Apply `function` to the eigenvalues of symmetric matrices (..., n, n)."""
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * function(values)[..., None, :]) @ vectors.mT


def polar(matrices: Array) -> Array:
    """The orthogonal matrices nearest to (..., n, n)."""
    left, _, right = np.linalg.svd(matrices)
    return left @ right


def roots(matrices: Array) -> tuple[Array, Array]:
    """P^½ and P^-½, through the Cholesky factor: eigenvalues would lose channels in much smaller units."""
    factor = np.linalg.cholesky(matrices.astype(np.float64))
    rotation = polar(factor)
    return factor @ rotation.mT, rotation @ np.linalg.inv(factor)


@dataclass(frozen=True)
class Spd:
    """SPD(size) to the power `factors`. A point is (factors, size, size), or (size, size) if there is one.

    The coordinates of X at P are `pack(log(P^-½ X P^-½))`, factor after factor, as in pyRiemann.
    """

    size: int
    factors: int = 1

    @classmethod
    def around(cls, point: Array) -> Spd:
        return cls(point.shape[-1], point.size // point.shape[-1] ** 2)

    @property
    def dim(self) -> int:
        return self.factors * self.size * (self.size + 1) // 2

    def log(self, base: Array, points: Array) -> Array:
        whitener = self._roots(base)[1]
        batch = points.reshape(-1, self.factors, self.size, self.size)
        if self.size > LARGEST_BATCHED:
            return self._tangents(spectral(np.log, whitener @ batch @ whitener.mT), points)
        from mtviewer.manifolds.spd_kernels import whitened_logs  # loads numba

        tangents = np.empty((len(batch), self.factors, self.dim // self.factors))
        whitened_logs(whitener, np.require(batch, np.float64, ["C", "W"]), tangents)
        return tangents.reshape(-1, self.dim).astype(points.dtype, copy=False)

    def exp(self, base: Array, tangents: Array) -> Array:
        half = self._roots(base)[0] @ spectral(np.exp, self.matrices(tangents) / 2)
        return (half @ half.mT).reshape(-1, *base.shape).astype(tangents.dtype, copy=False)

    def transport(self, base: Array, end: Array, tangents: Array) -> Array:
        # Q^-½ P^½ (P^-½ Q P^-½)^½ is the orthogonal part of Q^-½ P^½.
        rotation = polar(self._roots(end)[1] @ self._roots(base)[0])
        return self._tangents(rotation @ self.matrices(tangents) @ rotation.mT, tangents)

    def stiffness(self, tangents: Array) -> Array:
        """One value for each factor: (δ/2) coth(δ/2), where δ is a typical gap between two eigenvalues.

        δ² is twice the largest eigenvalue of the mean square of the tangents' traceless parts. That is right
        for isotropic data, and never less than half of the largest mean squared gap.
        """
        matrices = self.matrices(tangents).swapaxes(0, 1)
        rows = matrices.reshape(self.factors, -1, self.size)
        shifts = np.einsum("fnii->fn", matrices) / self.size
        cross = (shifts[:, None] @ matrices.reshape(self.factors, len(tangents), -1)).reshape(
            -1, *rows.shape[2:] * 2
        )
        squares = np.linalg.eigvalsh(rows.mT @ rows - 2 * cross)[:, -1] + (shifts**2).sum(axis=1)
        half_gap = np.sqrt(np.maximum(squares / (2 * len(tangents)), 1e-16))
        return np.repeat(len(tangents) * half_gap / np.tanh(half_gap), self.dim // self.factors)

    def matrices(self, tangents: Array) -> Array:
        """Tangents (N, dim) as whitened symmetric matrices (N, factors, size, size)."""
        return unpack(tangents.reshape(-1, self.factors, self.dim // self.factors))

    def _tangents(self, matrices: Array, like: Array) -> Array:
        return pack(matrices).reshape(-1, self.dim).astype(like.dtype, copy=False)

    def _roots(self, point: Array) -> tuple[Array, Array]:
        return roots(point.reshape(self.factors, self.size, self.size))
