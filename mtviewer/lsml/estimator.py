"""Locally Smooth Manifold Learning for points, as a scikit-learn estimator."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, check_scalar, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.lsml.atlas import Atlas
from mtviewer.lsml.field import TangentField
from mtviewer.lsml.neighbourhood import Neighbourhood
from mtviewer.lsml.space import Space, Unlearnable, distinct_sample
from mtviewer.lsml.training import Training, choose
from mtviewer.lsml.unrolling import unroll
from mtviewer.lsml.walking import walk
from mtviewer.progress import SILENT, Progress


@dataclass(frozen=True)
class Snapshot:
    """The field after the trial of one basis size, or after one round of the final fit."""

    error: float
    """The part of the differences between neighbours that the field leaves unexplained, from 0 to 1."""
    is_trial: bool
    _field: TangentField
    _space: Space

    @property
    def n_basis(self) -> int:
        return len(self._field.basis.centres)

    def tangents(self, points: Array) -> Array:
        """Orthonormal tangents at any points, (n, D, d)."""
        return self._space.axes @ self._field(self._space.enter(points))


class LSML(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learn a smooth field of tangent spaces from points, then embed, denoise and walk their manifold.

    Parameters
    ----------
    n_components : the manifold's dimension d.
    n_neighbors : how many neighbours a point's edges reach. None chooses it.
    n_basis : the number of radial basis functions. None chooses it.
    regularisation : λ_Θ for each edge. None chooses it; 0 switches all regularisation off.
    init : start from "aligned" local tangents, or at "random" as the poster does.
    max_iter : the most rounds of the solver.
    tol : stop when a round changes the error by less than this share.
    random_state : seeds the sampling of points and edges, and k-means.

    Attributes
    ----------
    embedding_ : (n, d) coordinates of the training points, in the data's units.
    n_neighbors_, n_basis_, regularisation_ : the settings used.
    n_anchors_ : how many of the points the model is built on.
    errors_, n_iter_ : the error after each round, and the number of rounds.
    n_pieces_ : the number of separate pieces, which lie side by side in the embedding.
    distortion_ : by what share of its length the median edge is changed in the embedding.
    cut_ : whether a closed loop was cut open to lie flat.
    too_coarse_ : whether the manifold folds more finely than the basis can follow. The embedding then
        rests on local tangents, and the field should not be trusted.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int | None = None,
        n_basis: int | None = None,
        regularisation: float | None = None,
        init: Literal["aligned", "random"] = "aligned",
        max_iter: int = 40,
        tol: float = 3e-3,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.n_basis = n_basis
        self.regularisation = regularisation
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: None = None, groups: ArrayLike | None = None, progress: Progress = SILENT
    ) -> Self:
        """Learn from the rows of X. `groups` says which manifold each lies on; they share one field."""
        for _ in self.iterate(X, groups, progress):
            pass
        return self

    def fit_transform(self, X: ArrayLike, y: None = None, **fit_params: Any) -> Array:
        return self.fit(X, **fit_params).embedding_.copy()

    def iterate(
        self, X: ArrayLike, groups: ArrayLike | None = None, progress: Progress = SILENT
    ) -> Iterator[Snapshot]:
        """`fit`, one snapshot at a time. The estimator is fitted once the iterator is exhausted."""
        self._check_parameters()
        points = validate_data(self, X, dtype=np.float64)
        labels = np.zeros(len(points)) if groups is None else column_or_1d(groups)
        check_consistent_length(points, labels)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))

        progress.stage("Finding neighbours")
        with parallel.serial_blas():
            space, around = self._survey(points, labels, rng)
            progress.check()
            training = Training(around, rng)
        candidates = []
        for candidate in training.candidates(self.n_basis, progress):
            candidates.append(candidate)
            yield Snapshot(candidate.error, True, candidate.field, space)
        best = choose(candidates)
        ridge = best.ridge if self.regularisation is None else self.regularisation

        progress.stage("Learning the field", self.max_iter)
        errors: list[float] = []
        rounds = training.rounds(best, ridge, at_random=self.init == "random")
        for field, error in islice(rounds, self.max_iter):
            errors.append(error)
            progress.advance()
            yield Snapshot(error, False, field, space)
            if len(errors) > 2 and np.ptp(errors[-3:]) < 2 * self.tol * max(errors[-1], 1e-2):
                break

        with parallel.serial_blas():
            too_coarse = training.outdone(best)
            layout = unroll(around, None if too_coarse else field, rng, progress)
            atlas = Atlas(field, around.points, layout)
            progress.stage("Placing the points", len(points))
            self.embedding_ = atlas.embed(space.enter(points), progress) * space.unit
        self._space, self._atlas, self._n_features_out = space, atlas, self.n_components
        self.n_neighbors_, self.n_basis_ = around.neighbours, len(field.basis.centres)
        self.regularisation_, self.n_anchors_ = ridge, len(around.points)
        self.errors_, self.n_iter_ = np.array(errors), len(errors)
        self.n_pieces_, self.distortion_ = int(layout.pieces.max()) + 1, layout.distortion
        self.cut_, self.too_coarse_ = layout.cut, too_coarse

    def transform(self, X: ArrayLike) -> Array:
        """The embedding of any points, (n, d)."""
        inside = self._enter(X)
        return self._atlas.embed(inside) * self._space.unit

    def inverse_transform(self, X: ArrayLike) -> Array:
        """The points of the manifold at the given coordinates, (n, D)."""
        check_is_fitted(self, "embedding_")
        coordinates = check_array(X, dtype=np.float64)
        return self._space.leave(self._atlas.reconstruct(coordinates / self._space.unit))

    def tangents(self, X: ArrayLike) -> Array:
        """Orthonormal tangents at any points, on or off the data, (n, D, d)."""
        inside = self._enter(X)
        return self._space.axes @ self._atlas.field(inside)

    def denoise(self, X: ArrayLike, progress: Progress = SILENT) -> Array:
        """The points moved onto the manifold, (n, D)."""
        inside = self._enter(X)
        return self._space.leave(self._atlas.denoise(inside, progress))

    def traverse(self, start: ArrayLike, velocity: ArrayLike, steps: int = 50) -> Array:
        """Walk straight on from `start` (D,), as far as the tangent part of `velocity` (D,) is long.

        Returns the path, (steps + 1, D). Rows of starts or velocities give (steps + 1, n, D).
        """
        check_scalar(steps, "steps", Integral, min_val=1)
        starts, velocities = np.broadcast_arrays(np.asarray(start, float), np.asarray(velocity, float))
        inside = self._enter(np.atleast_2d(starts))
        axes, unit = self._space.axes, self._space.unit
        path = walk(self._atlas.field, inside, np.atleast_2d(velocities) @ axes / unit, steps)
        return starts + ((path - inside) @ axes.T * unit).reshape(steps + 1, *starts.shape)

    def geodesic(self, start: ArrayLike, end: ArrayLike, steps: int = 50) -> Array:
        """The shortest path on the manifold between two of its points, (steps + 1, D)."""
        check_scalar(steps, "steps", Integral, min_val=1)
        inside = self._enter(np.array([start, end]))
        return self._space.leave(self._atlas.geodesic(inside, steps + 1))

    def _survey(self, points: Array, labels: Array, rng: np.random.Generator) -> tuple[Space, Neighbourhood]:
        dimension = self.n_components
        chosen = distinct_sample(points, dimension, rng)
        space = Space.around(points[chosen], dimension)
        groups = np.unique(labels[chosen], return_inverse=True)[1]
        if np.bincount(groups).max() < dimension + 2:
            raise Unlearnable("No group has enough points to show a tangent. Is each row its own group?")
        anchors = space.enter(points[chosen])
        return space, Neighbourhood.survey(anchors, groups, dimension, self.n_neighbors, rng)

    def _check_parameters(self) -> None:
        for name in ("n_components", "max_iter"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        check_scalar(self.tol, "tol", Real, min_val=0)
        for name, kind, least in (
            ("n_neighbors", Integral, 1),
            ("n_basis", Integral, 1),
            ("regularisation", Real, 0),
        ):
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, kind, min_val=least)
        if self.init not in ("aligned", "random"):
            raise ValueError(f"init must be 'aligned' or 'random', not {self.init!r}.")

    def _enter(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "embedding_")
        return self._space.enter(validate_data(self, X, dtype=np.float64, reset=False))
