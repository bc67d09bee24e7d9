"""Pairs of images as the alternating solver sees them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from mtviewer.arrays import Array
from mtviewer.lsml.solver import Round, alternate, complete
from mtviewer.progress import SILENT, Progress


@dataclass(frozen=True, eq=False)
class PatchPairs:
    """With features F (pixels, f) the tangent images are F Θ, so FᵀF and FᵀΔ are all that is kept.

    The solver's Θ is the (f, d) matrix as one column.
    """

    grams: Array
    moments: Array
    energies: Array
    pull: Array | float = 0.0
    """Added to ZᵀWΔ: the ridge times the Θ that it should pull towards, in place of zero."""

    @classmethod
    def of(cls, examples: Iterable[tuple[Array, Array]]) -> PatchPairs:
        """From each pair's features (pixels, f) and difference (pixels,)."""
        # Neighbouring pixels are so alike that FᵀF in float32 has negative eigenvalues.
        exact = ((rows.astype(float), change.astype(float)) for rows, change in examples)
        sums = [(rows.T @ rows, change @ rows, change @ change) for rows, change in exact]
        grams, moments, energies = (np.array(column) for column in zip(*sums, strict=True))
        return cls(grams, moments, energies)

    def project(self, theta: Array) -> tuple[Array, Array]:
        count, features = self.moments.shape
        theta = theta.reshape(features, -1)
        return theta.T @ (self.grams.reshape(-1, features) @ theta).reshape(
            count, features, -1
        ), self.moments @ theta

    def normal_equations(self, coefficients: Array, weights: Array) -> tuple[Array, Array]:
        (count, features), directions = self.moments.shape, coefficients.shape[1]
        weighted = weights[:, None] * coefficients
        products = (weighted[:, :, None] * coefficients[:, None]).reshape(count, -1)
        gram = (products.T @ self.grams.reshape(count, -1)).reshape(
            directions, directions, features, features
        )
        size = features * directions
        return gram.transpose(2, 0, 3, 1).reshape(size, size), (
            self.moments.T @ weighted + self.pull
        ).reshape(size, 1)

    def __getitem__(self, chosen: Array) -> PatchPairs:
        return PatchPairs(self.grams[chosen], self.moments[chosen], self.energies[chosen])

    def guess(self, directions: int, ridge: float) -> Array:
        """A Θ (f, d) to start from: the directions that would be best if every pair had the mean FᵀF."""
        gram = self.grams.mean(axis=0)
        values, vectors = np.linalg.eigh(gram)
        whiten = vectors / np.sqrt(values + ridge * gram.diagonal().mean())
        moments = self.moments @ whiten / np.sqrt(self.energies + self.energies.mean())[:, None]
        return whiten @ np.linalg.eigh(moments.T @ moments)[1][:, ::-1][:, :directions]

    def unexplained(self, theta: Array) -> float:
        """The share of the differences that the best coefficients leave."""
        return complete(self, theta, 0).error ** 2

    def learn(
        self, start: Array, ridge: float, rounds: int, progress: Progress = SILENT, stay: bool = False
    ) -> Round:
        """Alternate from the Θ `start` (f, d). The ridge pulls towards zero or, to `stay`, towards `start`.

        `ridge` is relative to the mean of the normal equations' diagonal.
        """
        floor = 1e-6 * float(np.einsum("maa->", self.project(start)[0])) / len(self.energies)
        state = complete(self, start, floor)
        ridge *= float(self.normal_equations(state.coefficients, state.weights)[0].diagonal().mean())
        pulled = replace(self, pull=ridge * start * stay)
        steps = alternate(
            pulled, state.coefficients, theta_ridge=ridge, coefficient_ridge=floor, weights=state.weights
        )
        for state in islice(steps, rounds):  # noqa: B007
            progress.check()
        return replace(state, theta=state.theta.reshape(start.shape))
