"""The points that the model is built on, and the centred, scaled coordinates in which it works."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from mtviewer.arrays import Array
from mtviewer.errors import Refusal

MOST_ANCHORS = 20_000
MOST_AXES = 100


class Unlearnable(Refusal, ValueError):
    """The points cannot show a manifold of the dimension asked for."""


def distinct_sample(points: Array, dimension: int, rng: np.random.Generator) -> Array:
    """The indices of up to `MOST_ANCHORS` distinct rows. Repeats and row order do not change the choice."""
    rows = np.ascontiguousarray(points + 0.0)  # adding zero turns −0 into 0
    distinct = np.unique(rows.view(f"V{rows.strides[0]}"), return_index=True)[1]
    distinct = distinct[np.argsort(points[distinct, 0], kind="stable")]
    if len(distinct) < dimension + 2:
        raise Unlearnable(
            f"Too few points: a manifold of dimension {dimension} needs at least {dimension + 2} different "
            f"ones, and there {'is only 1 sample' if len(distinct) == 1 else f'are only {len(distinct)}'}."
        )
    return rng.permutation(distinct)[:MOST_ANCHORS]


@dataclass(frozen=True)
class Space:
    centre: Array
    axes: Array
    """(D, at most `MOST_AXES`), orthonormal: the directions that the points span."""
    unit: float

    @classmethod
    def around(cls, points: Array, dimension: int) -> Space:
        if dimension > points.shape[1]:
            raise Unlearnable(
                f"A manifold of dimension {dimension} does not fit in points with "
                f"{points.shape[1]} feature(s). Choose a lower dimension."
            )
        centre = points.mean(axis=0)
        unit = float(np.abs(points - centre).max())
        count = min(max(MOST_AXES, 2 * dimension), *points.shape)
        _, spreads, axes = randomized_svd((points - centre) / unit, count, n_iter=2, random_state=0)
        spanned = int((spreads > 1e-9 * spreads[0]).sum())
        if spanned < dimension:
            raise Unlearnable(
                f"The points span only {spanned} of the {dimension} dimensions asked for. "
                "Choose a lower dimension."
            )
        return cls(centre, axes[:spanned].T, unit)

    def enter(self, points: Array) -> Array:
        return (points - self.centre) @ self.axes / self.unit

    def leave(self, points: Array) -> Array:
        return points @ self.axes.T * self.unit + self.centre
