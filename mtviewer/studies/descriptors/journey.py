"""The model carried along the geodesic from p (None) to q (Transported), and a plane to watch it in."""

from dataclasses import dataclass

import numpy as np

from mtviewer.arrays import Array
from mtviewer.descriptors.domain import tangent_map
from mtviewer.progress import SILENT, Progress
from mtviewer.stats.linear import Linear
from mtviewer.stats.products import principal_rows
from mtviewer.studies.descriptors.scores import main_measure
from mtviewer.studies.descriptors.study import DescriptorStudy

MOST_SHOWN = 1500
STOPS = np.linspace(0, 1, 11)


@dataclass(frozen=True, eq=False)
class Stop:
    """The target seen from `share` of the way: its `places` (N, 2) in the plane, and what is `predicted`."""

    share: float
    places: Array
    predicted: Array
    measure: float


class Journey:
    """The plane lies at p, and travels with the model. `boundaries` is the model within it.

    With two classes or a regression, its axes are the weight vector and the rest of the way to q. With more,
    it is where the model tells the class means most apart. Up to three classes, it holds the whole model.
    """

    def __init__(self, study: DescriptorStudy, progress: Progress = SILENT) -> None:
        self.study, model = study, study.model
        self.is_exact = len(model.names) <= 3
        self._axes = self._plane()
        self.boundaries = Linear(model.point, model.linear.weights @ self._axes.T, model.linear.intercepts)
        self.source_places = model.training[0] @ self._axes.T if model.training else np.empty((0, 2))
        self.source_shown, self.target_shown = _shown(len(self.source_places)), _shown(len(study.target))
        progress.stage("Carrying the model along the geodesic", len(STOPS))
        self._stops: dict[float, Stop] = {}
        measures, reach = [], [self.source_places]
        for share in STOPS:
            stop = self._stops[round(float(share), 6)] = self.at(share)
            measures.append(stop.measure)
            reach.append(stop.places[self.target_shown])
            progress.advance()
        self.measures, everything = np.array(measures), np.concatenate(reach)
        low, high = everything.min(axis=0), everything.max(axis=0)
        margin = np.maximum(0.05 * (high - low), 1e-9)
        self.limits = np.array([low - margin, high + margin]).T

    def at(self, share: float) -> Stop:
        if share in self._stops:
            return self._stops[share]
        study, model = self.study, self.study.model
        point = study.transfer.along(share)
        if share in (0, 1):
            tangents = study.transfer.seen_by("transported" if share else "none")
        else:
            tangents = tangent_map(point, study.transfer.target.matrices)
        predicted = model.linear.transported(model.manifold, point).predict(tangents)
        scored, classes = study.scored, len(model.names)
        measure = main_measure(predicted[scored], study.truth[scored], classes) if len(scored) else np.nan
        return Stop(
            share, tangents @ model.manifold.transport(model.point, point, self._axes).T, predicted, measure
        )

    def _plane(self) -> Array:
        model = self.study.model
        weights = model.linear.weights
        if len(weights) > 2:
            weights = weights - weights.mean(axis=0)
            leading = principal_rows(model.classes.means @ weights.T @ weights, 2).basis
        else:
            leading = weights[-1:]
        onward = self.study.transfer.velocity
        # The last candidates serve where the domains coincide.
        candidates = np.concatenate(
            [leading, onward, model.classes.within.basis[:2], np.eye(2, model.manifold.dim)]
        )
        candidates = candidates[np.linalg.norm(candidates, axis=1) > 1e-9][:2]
        axes, triangle = np.linalg.qr(candidates.T)
        return (axes * np.where(np.diag(triangle) < 0, -1, 1)).T


def _shown(count: int) -> Array:
    return np.sort(np.random.default_rng(0).permutation(count)[:MOST_SHOWN])
