"""How well predictions agree with the target's labels, with 95% intervals for independent samples."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from mtviewer.arrays import Array
from mtviewer.stats.intervals import CONFIDENCE, Interval

MEASURE_TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "r2": "R²",
    "rmse": "RMS error",
}
_Z = float(ndtri((1 + CONFIDENCE) / 2))
_RESAMPLES = 500


@dataclass(frozen=True, eq=False)
class Score:
    """The first of `measures` is the main one. `confusion` counts true classes by row."""

    measures: dict[str, Interval]
    confusion: Array | None = None

    @property
    def main(self) -> Interval:
        return next(iter(self.measures.values()))


def main_measure(predicted: Array, truth: Array, classes: int) -> float:
    """Accuracy, or R² where there are no classes."""
    if classes:
        return float(np.mean(predicted == truth))
    return float(1 - np.square(predicted - truth).mean() / truth.var()) if np.ptp(truth) else np.nan


def score(predicted: Array, truth: Array, classes: int) -> Score:
    if not classes:
        return _regression(predicted, truth)
    confusion = np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)
    sizes = confusion.sum(axis=1)
    recall, low, high = _wilson(np.diag(confusion)[sizes > 0], sizes[sizes > 0])
    # The classes' intervals are combined by recovering a variance from each side (Zou and Donner).
    below, above = np.linalg.norm([recall - low, high - recall], axis=1) / len(recall)
    balanced = Interval(float(recall.mean()), float(recall.mean() - below), float(recall.mean() + above))
    accuracy = Interval(*map(float, _wilson(np.trace(confusion), sizes.sum())))
    return Score({"accuracy": accuracy, "balanced_accuracy": balanced}, confusion)


def _wilson(right: Array, count: Array | np.integer) -> tuple[Array, Array, Array]:
    middle = (right + _Z**2 / 2) / (count + _Z**2)
    reach = _Z * np.sqrt(right * (count - right) / count + _Z**2 / 4) / (count + _Z**2)
    return right / count, np.clip(middle - reach, 0, right / count), np.clip(middle + reach, right / count, 1)


def _regression(predicted: Array, truth: Array) -> Score:
    """With a seeded percentile bootstrap."""

    def measures(rows: Array | slice) -> tuple[float, float]:
        guessed, true = predicted[rows], truth[rows]
        return main_measure(guessed, true, 0), float(np.sqrt(np.square(guessed - true).mean()))

    rng = np.random.default_rng(0)
    draws = np.array([measures(rng.integers(len(truth), size=len(truth))) for _ in range(_RESAMPLES)])
    intervals = {}
    for name, value, drawn in zip(("r2", "rmse"), measures(slice(None)), draws.T, strict=True):
        drawn = drawn[np.isfinite(drawn)] if np.isfinite(drawn).any() else drawn
        low, high = np.quantile(drawn, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
        intervals[name] = Interval(value, min(float(low), value), max(float(high), value))
    return Score(intervals)
