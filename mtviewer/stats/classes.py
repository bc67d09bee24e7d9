"""Classes as Gaussians with a shared covariance: a classifier, and all that adaptation needs of a source."""

from dataclasses import dataclass, replace

import numpy as np

from mtviewer.arrays import Array
from mtviewer.manifolds.base import Manifold
from mtviewer.stats.gaussian import ledoit_wolf, regularised
from mtviewer.stats.linear import Linear
from mtviewer.stats.pca import Pca, fit_pca

MOST_MODES = 500


@dataclass(frozen=True, eq=False)
class Classes:
    """`means` (K, dim) and `shares` (K,) of `count` tangents. `within` is the PCA of what the means leave."""

    means: Array
    shares: Array
    within: Pca
    shrinkage: float
    count: int

    def transported(self, manifold: Manifold, end: Array) -> Classes:
        means = manifold.transport(self.within.mean, end, self.means)
        return replace(self, means=means, within=self.within.transported(manifold, end))

    def discriminant(self, shrinkage: float) -> Linear:
        """Bayes' rule, with the covariance shrunk this far towards a sphere. Scores are log probabilities."""
        weights = regularised(self.within, shrinkage).solve(self.means)
        return Linear(self.within.mean, weights, np.log(self.shares) - np.vecdot(weights, self.means) / 2)


def fit_classes(point: Array, tangents: Array, members: Array) -> Classes:
    """`members` numbers each tangent's class from 0, leaving no number out."""
    counts = np.bincount(members)
    means = np.array([tangents[members == number].mean(axis=0) for number in range(len(counts))])
    residuals = tangents - means[members]
    within = fit_pca(point, residuals, MOST_MODES)
    return Classes(means, counts / len(members), within, ledoit_wolf(within, residuals), len(members))
