"""A model trained on the source, and the four ways of applying it to a target."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from mtviewer.arrays import Array
from mtviewer.descriptors.domain import Domain, tangent_map
from mtviewer.errors import Refusal, require_choice
from mtviewer.lazy import lazy
from mtviewer.manifolds.spd import Spd
from mtviewer.progress import SILENT, Progress
from mtviewer.stats.adaptation import NOTHING_KNOWN, Known, Matching
from mtviewer.stats.classes import Classes, fit_classes
from mtviewer.stats.learners import choose_penalty, fit_linear
from mtviewer.stats.linear import KIND_NAMES, Kind, Linear

Method = Literal["none", "recentred", "transported", "adapted"]
METHODS: tuple[Method, ...] = ("none", "recentred", "transported", "adapted")
MOST_CLASSES = 500
_LEAST_SHARE = 1e-6


@dataclass(frozen=True, eq=False)
class Model:
    """`names` are the classes in the order of their numbers; a regression has none.

    `training` holds the source's tangents and answers, to pool with calibration labels. It is never saved.
    """

    kind: Kind
    penalty: float
    names: Array
    linear: Linear
    classes: Classes
    training: tuple[Array, Array] | None = None

    @property
    def point(self) -> Array:
        """p, the source's mean."""
        return self.linear.point

    @property
    def manifold(self) -> Spd:
        return Spd.around(self.point)

    def decode(self, answers: Array) -> Array:
        """Class numbers as their names. A regression's values stay as they are."""
        return answers if self.kind == "linear" else self.names[answers]

    def shares(self, given: Mapping[Any, float] | None) -> Array:
        """The classes' shares in order, summing to 1. They are the source's unless given."""
        if not given:
            return self.classes.shares
        if self.kind == "linear":
            raise Refusal("Class shares do not apply to a regression.")
        if set(given) != set(self.names.tolist()):
            raise Refusal(
                f"Give one share for each of the source's classes: {', '.join(map(str, self.names))}."
            )
        shares = np.array([given[name] for name in self.names.tolist()], float)
        if not (np.isfinite(shares).all() and shares.min() >= 0 and shares.max() > 0):
            raise Refusal("Class shares must be finite, not negative and not all zero.")
        shares = np.maximum(shares / shares.sum(), _LEAST_SHARE)
        return shares / shares.sum()


def train(source: Domain, labels: Array, kind: Kind = "logistic", progress: Progress = SILENT) -> Model:
    """Fit a model at the source's mean, with its regularisation cross-validated on the source alone."""
    require_choice("The model", kind, KIND_NAMES)
    if kind == "linear":
        names, answers, members = np.empty(0, str), labels.astype(float), np.zeros(len(labels), int)
    else:
        names, answers = np.unique(labels, return_inverse=True)
        members = answers
        if not 2 <= len(names) <= MOST_CLASSES:
            raise Refusal(f"A classifier needs 2 to {MOST_CLASSES} classes, and the source has {len(names)}.")
    sizes = np.bincount(members)
    if sizes[sizes > 1].sum() < 4:
        raise Refusal(f"{len(labels)} labelled samples in {len(sizes)} classes are too few to learn from.")
    point, tangents = source.mean.point, source.tangents
    if not source.varies:
        raise Refusal("The source's matrices are all the same, so there is nothing to learn from.")
    penalty = choose_penalty(kind, tangents, answers, progress)
    progress.stage("Training on the source")
    linear = fit_linear(kind, point, tangents, answers, penalty)
    return Model(kind, penalty, names, linear, fit_classes(point, tangents, members), (tangents, answers))


class Transfer:
    """A model facing one target. `point` is q: the target's mean, corrected for its class `shares`."""

    def __init__(self, model: Model, target: Domain, shares: Mapping[Any, float] | None = None) -> None:
        self.model, self.target, self.shares = model, target, model.shares(shares)
        self.point, self.tangents = target.mean.point, target.tangents
        if shares:
            # The target's mean has drifted towards its commoner classes. Step back by as much.
            drift = ((self.shares - model.classes.shares) @ model.classes.means)[None]
            drift = model.manifold.transport(model.point, self.point, drift)
            self.point = model.manifold.exp(self.point, -drift)[0]
            self.tangents = tangent_map(self.point, target.matrices)

    def predict(self, method: Method, known: Known = NOTHING_KNOWN, progress: Progress = SILENT) -> Array:
        """The target's class numbers or values."""
        return self.linear(method, known, progress).predict(self.seen_by(method))

    def seen_by(self, method: Method) -> Array:
        """The target's tangents at the point where `method` works."""
        return self._from_source if method == "none" else self.tangents

    def linear(self, method: Method, known: Known = NOTHING_KNOWN, progress: Progress = SILENT) -> Linear:
        """Adapted always uses `known` labels; the rest need the source's data for that."""
        model = self.model
        if method == "adapted":
            if model.kind == "linear":
                return self._matching.regression(self.linear("transported"), known)
            return self._matching.classifier(known, progress)
        linear = model.linear
        if len(known.indices) and model.training:
            extra = self.seen_by(method)[known.indices]
            if method == "transported":
                extra = model.manifold.transport(self.point, model.point, extra)
            tangents, answers = np.r_[model.training[0], extra], np.r_[model.training[1], known.answers]
            linear = fit_linear(model.kind, model.point, tangents, answers, model.penalty)
        if method == "recentred":
            return Linear(self.point, linear.weights, linear.intercepts)
        return linear if method == "none" else linear.transported(model.manifold, self.point)

    def along(self, share: float) -> Array:
        """The point this share of the way along the geodesic from p to q."""
        return self.model.manifold.exp(self.model.point, share * self.velocity)[0]

    @lazy
    def velocity(self) -> Array:
        """The tangent (1, dim) at p that reaches q."""
        return self.model.manifold.log(self.model.point, self.point[None])

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.velocity))

    @lazy
    def _from_source(self) -> Array:
        return tangent_map(self.model.point, self.target.matrices)

    @lazy
    def _matching(self) -> Matching:
        return Matching(
            self.model.classes.transported(self.model.manifold, self.point), self.tangents, self.shares
        )
