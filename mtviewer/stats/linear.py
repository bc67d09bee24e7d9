"""Linear classifiers and regressions in a tangent space, and their transport (Proposition 4.2)."""

from dataclasses import dataclass
from typing import Literal

from mtviewer.arrays import Array
from mtviewer.manifolds.base import Manifold

Kind = Literal["logistic", "svm", "linear", "gaussian"]
KIND_NAMES: dict[Kind, str] = {
    "logistic": "Logistic regression",
    "svm": "SVM",
    "linear": "Linear regression",
    "gaussian": "Gaussian",
}


@dataclass(frozen=True, eq=False)
class Linear:
    """Scores tangents at `point`. `weights` has a row for each class, or one row for a regression."""

    point: Array
    weights: Array
    intercepts: Array

    def scores(self, tangents: Array) -> Array:
        return tangents @ self.weights.T + self.intercepts

    def predict(self, tangents: Array) -> Array:
        """Class numbers, or the regression's values."""
        scores = self.scores(tangents)
        return scores[:, 0] if len(self.weights) == 1 else scores.argmax(axis=1)

    def transported(self, manifold: Manifold, end: Array) -> Linear:
        """The model that the transported data would give: the weights move and the intercepts stay."""
        return Linear(end, manifold.transport(self.point, end, self.weights), self.intercepts)
