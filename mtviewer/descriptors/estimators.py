"""Model transport as scikit-learn estimators, on arrays (N, n, n) as in pyRiemann, or (N, F, n, n)."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from mtviewer.arrays import Array
from mtviewer.descriptors.domain import centre_checked, tangent_map
from mtviewer.descriptors.model import METHODS, Method, Model, Transfer, train
from mtviewer.descriptors.validity import checked_array
from mtviewer.errors import Refusal, require_choice
from mtviewer.stats.adaptation import NOTHING_KNOWN, Known
from mtviewer.stats.linear import Kind, Linear


class InvalidInput(Refusal, ValueError):
    """scikit-learn's callers expect a ValueError."""


@contextmanager
def _as_invalid_input() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise InvalidInput(str(refusal)) from None


class _Transported(BaseEstimator):
    method: Method
    model_: Model
    linear_: Linear | None

    @_as_invalid_input()
    def adapt(self, X: ArrayLike, labels: Mapping[int, Any] | None = None) -> Self:
        """Carry the model to the target `X`, for later predictions. `labels` maps a few rows to theirs."""
        check_is_fitted(self)
        matrices = self._matrices(X, like=self.model_.point)
        self.linear_ = self._carried(matrices, self._known(labels, len(matrices)))[0]
        return self

    @_as_invalid_input()
    def _fit(self, X: ArrayLike, y: ArrayLike, kind: Kind) -> Self:
        matrices, labels = self._matrices(X), np.asarray(y)
        require_choice("method", self.method, METHODS)
        if labels.shape != (len(matrices),) or (labels.dtype.kind == "f" and not np.isfinite(labels).all()):
            raise InvalidInput(f"y needs one finite label for each of the {len(matrices)} samples.")
        self.model_, self.linear_ = train(centre_checked(matrices), labels, kind), None
        return self

    @_as_invalid_input()
    def _scores(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        matrices = self._matrices(X, like=self.model_.point)
        linear = self.linear_ or (self.model_.linear if self.method == "none" else None)
        if linear:
            return linear.scores(tangent_map(linear.point, matrices))
        linear, tangents = self._carried(matrices, NOTHING_KNOWN)
        return linear.scores(tangents)

    def _carried(self, matrices: Array, known: Known) -> tuple[Linear, Array]:
        if len(matrices) < (fewest := max(len(self.model_.names), 2)):
            raise InvalidInput(
                f"A target needs at least {fewest} samples to place its mean. To predict a few at a time, "
                "call adapt(X_target) first."
            )
        transfer = Transfer(self.model_, centre_checked(matrices), getattr(self, "shares", None))
        return transfer.linear(self.method, known), transfer.seen_by(self.method)

    def _known(self, labels: Mapping[int, Any] | None, count: int) -> Known:
        if not labels:
            return NOTHING_KNOWN
        rows, answers, names = np.array(list(labels)), np.array(list(labels.values())), self.model_.names
        valid = np.isin(answers, names) if len(names) else np.isfinite(answers.astype(float))
        if rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= count or not valid.all():
            raise InvalidInput("labels must map rows of X to the source's classes, or to finite values.")
        return Known(rows, np.searchsorted(names, answers) if len(names) else answers.astype(float))

    @staticmethod
    def _matrices(X: ArrayLike, like: Array | None = None) -> Array:
        matrices = checked_array(X, "X")
        if like is not None and matrices.shape[1:] != like.shape:
            raise InvalidInput(
                f"X holds matrices {matrices.shape[1:]}, and the model was fitted to {like.shape}."
            )
        return matrices


class TransportClassifier(ClassifierMixin, _Transported):
    """`fit` learns from the source. `predict(X)` takes X for one whole target domain, unless `adapt` set one.

    Parameters
    ----------
    model : "logistic", "svm" or "gaussian"
    method : "none", "recentred", "transported" or "adapted"
    shares : the target's share of each class, as {class: share}; by default the source's
    """

    def __init__(
        self, model: Kind = "logistic", method: Method = "adapted", shares: Mapping[Any, float] | None = None
    ) -> None:
        self.model, self.method, self.shares = model, method, shares

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.model == "linear":
            raise InvalidInput("Use TransportRegressor for linear regression.")
        self.classes_ = self._fit(X, y, self.model).model_.names
        return self

    def predict(self, X: ArrayLike) -> Array:
        numbers = self._scores(X).argmax(axis=1)
        return self.classes_[numbers]

    def decision_function(self, X: ArrayLike) -> Array:
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    @available_if(lambda self: self.model != "svm" or self.method == "adapted")
    def predict_proba(self, X: ArrayLike) -> Array:
        return softmax(self._scores(X), axis=1)


class TransportRegressor(RegressorMixin, _Transported):
    """Ridge regression, used like `TransportClassifier`."""

    def __init__(self, method: Method = "transported") -> None:
        self.method = method

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self._fit(X, y, "linear")

    def predict(self, X: ArrayLike) -> Array:
        return self._scores(X)[:, 0]
