"""Gaussians in a tangent space: covariance transport and shrinkage (Eq. 5), in low-rank form."""

from dataclasses import dataclass, replace

import numpy as np

from mtviewer.arrays import Array
from mtviewer.manifolds.base import Manifold
from mtviewer.stats.pca import Pca
from mtviewer.stats.products import principal_rows

_LEAST_NOISE = 1e-24
_SHRINKAGE_RANGE = (1e-3, 0.95)


@dataclass(frozen=True, eq=False)
class Gaussian:
    """Centred on the PCA's mean, with covariance Vᵀ diag(variances) V + noise · I."""

    pca: Pca
    noise: float = 0.0

    def covariance(self) -> Array:
        """The dense matrix (dim, dim): for small manifolds only, since a body's would take 100 GB."""
        basis = self.pca.basis
        return (basis.T * self.pca.variances) @ basis + self.noise * np.eye(basis.shape[1])

    def transported(self, manifold: Manifold, end: Array) -> Gaussian:
        return Gaussian(self.pca.transported(manifold, end), self.noise)

    def solve(self, vectors: Array) -> Array:
        """The rows of `vectors` times the inverse covariance. The noise must be positive."""
        kept = self.pca.variances / (self.pca.variances + self.noise)
        return (vectors - self.pca.tangents(self.pca.scores(vectors) * kept)) / self.noise

    def log_likelihood(self, tangents: Array) -> Array:
        """The log density (N,) of tangents at the mean; −∞ if the covariance is singular."""
        scores = self.pca.scores(tangents).astype(float)
        variances = self.pca.variances + self.noise
        deviance = (scores**2 / variances).sum(axis=1) + np.log(2 * np.pi * variances).sum()
        if outside := tangents.shape[1] - self.pca.modes:
            if self.noise == 0:
                return np.full(len(tangents), -np.inf)
            rest = np.square(tangents - self.pca.tangents(scores)).sum(axis=1, dtype=float)
            deviance += rest / self.noise + outside * np.log(2 * np.pi * self.noise)
        return -deviance / 2


def regularised(pca: Pca, shrinkage: float) -> Gaussian:
    """The PCA as a density: what its modes leave is spread evenly, then all is shrunk towards a sphere."""
    dim = pca.frame.shape[1]
    rest = max(pca.total_variance - pca.variances.sum(), 0.0) / max(dim - pca.modes, 1)
    variances = (1 - shrinkage) * np.maximum(pca.variances - rest, 0.0)
    noise = (1 - shrinkage) * rest + shrinkage * pca.total_variance / dim
    return Gaussian(replace(pca, variances=variances), max(noise, _LEAST_NOISE))


def ledoit_wolf(pca: Pca, centred: Array) -> float:
    """Ledoit and Wolf's shrinkage for the covariance of `centred` (N, dim), whose PCA is given."""
    count, dim = centred.shape
    lengths = np.vecdot(centred, centred)
    square = np.square(pca.variances * (count - 1) / count).sum()
    error, distance = (np.square(lengths).mean() - square) / count, square - lengths.mean() ** 2 / dim
    return float(np.clip(error / distance, *_SHRINKAGE_RANGE)) if distance > 0 else _SHRINKAGE_RANGE[1]


def shrink(transported: Gaussian, target: Gaussian, weight: float) -> Gaussian:
    """Eq. 5: weight · Σ_transported + (1 − weight) · Σ_target. Both must be at the same point."""
    parts = [(weight, transported.pca), (1 - weight, target.pca)]
    factors = [
        np.sqrt(share * pca.variances).astype(pca.basis.dtype)[:, None] * pca.basis for share, pca in parts
    ]
    stacked = np.concatenate(factors)
    noise = weight * transported.noise + (1 - weight) * target.noise
    if not len(stacked):
        return Gaussian(target.pca, noise)
    found = principal_rows(stacked)
    total = sum(share * pca.total_variance for share, pca in parts)
    return Gaussian(Pca(target.pca.mean, found.basis, found.energies, total), noise)
