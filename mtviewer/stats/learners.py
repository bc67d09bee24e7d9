"""Fits the linear models. Every penalty is isotropic, so fitting commutes with transport."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.special import log_softmax

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.progress import SILENT, Progress
from mtviewer.stats.classes import fit_classes
from mtviewer.stats.linear import Kind, Linear
from mtviewer.stats.products import principal_rows

# Strongest first. A Gaussian's is its shrinkage; the others are in units of the tangents' total variance.
PENALTIES = {
    "logistic": (10.0, 1.0, 0.1, 0.01, 1e-3, 1e-4),
    "svm": (100.0, 10.0, 1.0, 0.1, 0.01, 1e-3),
    "linear": (100.0, 10.0, 1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-6),
    "gaussian": (0.99, 0.9, 0.7, 0.5, 0.3, 0.1, 0.03, 0.01, 1e-3),
}
FOLDS = 5
MOST_VALIDATED = 4000
_TOLERANCE = 1e-6

Path = Iterator[tuple[Array, Array]]
"""Weights and intercepts for each penalty in turn."""


def fit_linear(kind: Kind, point: Array, tangents: Array, answers: Array, penalty: float) -> Linear:
    """`answers` are class numbers from 0, or the numbers to regress on."""
    if kind == "gaussian":
        return fit_classes(point, tangents, answers).discriminant(penalty)
    coordinates, lift = _reduced(tangents)
    with parallel.serial_blas():
        weights, intercepts = next(_path(kind, coordinates, answers, [penalty]))
    return Linear(point, lift(weights), intercepts)


def choose_penalty(kind: Kind, tangents: Array, answers: Array, progress: Progress = SILENT) -> float:
    """The strongest penalty whose held-out loss is within one standard error of the least.

    A model that barely fits its source better is seldom worth it elsewhere. The folds are seeded, and each
    holds its share of every class.
    """
    members = np.zeros(len(answers), int) if kind == "linear" else answers
    order = np.random.default_rng(0).permutation(len(answers))
    order = order[np.argsort(members[order], kind="stable")]
    sizes = np.bincount(members)[members[order]]
    rank = np.arange(len(order)) - np.searchsorted(members[order], members[order])
    kept = rank < np.maximum(sizes * MOST_VALIDATED / len(order), FOLDS)
    # A class of one cannot be held out.
    shared = sizes[kept] > 1
    folds = np.where(shared, np.cumsum(shared) % FOLDS, -1)
    tangents, answers = tangents[order[kept]], answers[order[kept]]
    # A Gaussian's shrinkage depends on the number of dimensions, empty ones too.
    coordinates = tangents if kind == "gaussian" else _reduced(tangents)[0]

    def losses(fold: int) -> Array:
        held, found = folds == fold, []
        for weights, intercepts in _path(kind, coordinates[~held], answers[~held], PENALTIES[kind]):
            progress.check()
            found.append(_loss(kind, coordinates[held] @ weights.T + intercepts, answers[held]))
        return np.array(found)

    used = np.unique(folds[shared]).tolist()
    progress.stage("Choosing the regularisation on the source", len(used))
    table = np.array(parallel.run(losses, used, progress))
    means, errors = table.mean(axis=0), table.std(axis=0, ddof=1) / np.sqrt(len(table))
    return PENALTIES[kind][int(np.argmax(means <= (means + errors)[means.argmin()]))]


def _loss(kind: Kind, scores: Array, answers: Array) -> float:
    if kind == "linear":
        return float(np.square(scores[:, 0] - answers).mean())
    if kind == "svm":
        return float((scores.argmax(axis=1) != answers).mean())
    return float(-log_softmax(scores, axis=1)[np.arange(len(answers)), answers].mean())


def _reduced(tangents: Array) -> tuple[Array, Callable[[Array], Array]]:
    """Coordinates in the tangents' span, where the best weights lie, and the map back from there."""
    if len(tangents) >= tangents.shape[1]:
        return tangents, lambda weights: weights
    basis = principal_rows(tangents).basis
    return tangents @ basis.T, lambda weights: weights @ basis


def _path(kind: Kind, tangents: Array, answers: Array, penalties: Sequence[float]) -> Path:
    if kind == "gaussian":
        classes = fit_classes(np.empty(0), tangents, answers)
        for model in map(classes.discriminant, penalties):
            yield model.weights, model.intercepts
        return
    # A second to import, which applying a saved model need not pay.
    from sklearn.linear_model import LogisticRegression, Ridge
    from sklearn.svm import LinearSVC

    spread = float(np.sqrt(tangents.var(axis=0).sum())) or 1.0
    scaled = tangents / spread
    if kind == "linear":
        for penalty in penalties:
            ridge = Ridge(penalty).fit(scaled, answers)
            yield ridge.coef_[None] / spread, np.array([ridge.intercept_])
        return
    if kind == "svm":
        learner = LinearSVC(dual=False, tol=_TOLERANCE, max_iter=10_000)
    else:
        learner = LogisticRegression(solver="newton-cg", tol=_TOLERANCE, max_iter=1000, warm_start=True)
    for penalty in penalties:
        strength = {"C": 1 / penalty} if kind == "svm" else {"alpha": penalty}
        learner.set_params(**strength).fit(scaled, answers)
        weights, intercepts = learner.coef_ / spread, learner.intercept_.copy()
        if len(weights) == 1:
            weights, intercepts = np.r_[-weights, weights] / 2, np.r_[-intercepts, intercepts] / 2
        yield weights, intercepts
