"""Principal components in a tangent space, and their transport (Proposition 4.1)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.lazy import lazy
from mtviewer.manifolds.base import Manifold
from mtviewer.progress import SILENT, Progress
from mtviewer.rows import Rows
from mtviewer.stats.mean import batches
from mtviewer.stats.products import Principal, combine, principal_rows
from mtviewer.stats.streaming import streamed_principal_rows

_FEW_ROWS = 12


@dataclass(frozen=True, eq=False)
class Pca:
    """Modes at the point `mean`, strongest first, with `variances` (k,) out of `total_variance`.

    `frame` (F, dim) has orthonormal rows. The modes are `axes @ frame`, or its first k rows if there are
    no axes. Several models can so share one large frame, and data is projected on it only once.
    """

    mean: Array
    frame: Array
    variances: Array
    total_variance: float
    axes: Array | None = None

    @property
    def modes(self) -> int:
        return len(self.variances)

    @lazy
    def basis(self) -> Array:
        """The modes (k, dim)."""
        return self.frame[: self.modes] if self.axes is None else combine(self.axes, self.frame)

    def cut(self, modes: int) -> Pca:
        """The model of at most this many leading modes."""
        axes = None if self.axes is None else self.axes[:modes]
        return replace(self, variances=self.variances[:modes], axes=axes)

    def scores(self, tangents: Array) -> Array:
        """The coefficients (N, k) of the tangents' projections."""
        return self.scores_of(tangents @ self.frame.T)

    def scores_of(self, coordinates: Array) -> Array:
        """The same, from coordinates (N, F) in the frame."""
        return coordinates @ self.frame_axes.T.astype(coordinates.dtype)

    def tangents(self, scores: Array) -> Array:
        """The tangents (N, dim) with these coefficients."""
        return scores.astype(self.frame.dtype) @ self.basis

    @lazy
    def frame_axes(self) -> Array:
        """The modes (k, F) in the frame's coordinates."""
        return np.eye(self.modes, len(self.frame)) if self.axes is None else self.axes

    @lazy
    def leftover(self) -> Pca:
        """The directions of the frame that this model does not have."""
        axes = np.linalg.qr(self.frame_axes.T, mode="complete").Q.T[self.modes :]
        return Pca(self.mean, self.frame, np.zeros(len(axes)), 0.0, axes)

    def transported(self, manifold: Manifold, end: Array) -> Pca:
        """The model that the transported data would give: the modes move and the variances stay."""
        frame = np.empty_like(self.basis)
        transport_into(frame, manifold, self, end)
        return Pca(end, frame, self.variances, self.total_variance)


def projections(models: Sequence[Pca], coordinates: Array) -> Iterator[Array]:
    """Each model's projections (N, dim) of tangents with `coordinates` (N, F) in their shared frame."""
    frame = models[0].frame
    if len(coordinates) < _FEW_ROWS:
        # Reading the frame is the cost, so read it once.
        kept = [model.scores_of(coordinates) @ model.frame_axes for model in models]
        yield from np.split(np.concatenate(kept, dtype=frame.dtype) @ frame, len(models))
        return
    whole = cache(lambda: coordinates @ frame)
    for model in models:
        if 2 * model.modes < len(frame):
            yield model.tangents(model.scores_of(coordinates))
        elif model.modes == len(frame):
            yield whole()
        else:
            lost = model.leftover.tangents(model.leftover.scores_of(coordinates))
            yield np.subtract(whole(), lost, out=lost)


def transport_into(frame: Array, manifold: Manifold, model: Pca, end: Array) -> None:
    """Write the model's modes, transported to `end`, into the first rows of `frame`."""
    basis = model.basis

    def carry(rows: slice) -> None:
        frame[rows] = manifold.transport(model.mean, end, basis[rows])

    parallel.run(carry, batches(model.modes, manifold.dim))


def fit_pca(
    mean: Array,
    tangents: Array,
    modes: int | None = None,
    *,
    resolution: float = 0.0,
    progress: Progress = SILENT,
) -> Pca:
    """The PCA of `tangents` (N, dim) at `mean`: at most N − 1 modes, and none made of rounding noise.

    `resolution` is the distance by which rounding moves a point. Progress advances by 2·dim.
    """
    found = principal_rows(tangents, modes, centre=True, resolution=resolution, progress=progress)
    return _pca(mean, found, len(tangents))


def stream_pca(
    mean: Array, tangents: Rows, modes: int, *, resolution: float = 0.0, progress: Progress = SILENT
) -> Pca:
    """Nearly the same PCA, from a few passes over the tangents. Each pass is a stage of `progress`."""
    found = streamed_principal_rows(tangents, modes, resolution=resolution, progress=progress)
    return _pca(mean, found, len(tangents))


def _pca(mean: Array, found: Principal, count: int) -> Pca:
    degrees = max(count - 1, 1)
    return Pca(mean, found.basis, found.energies / degrees, found.total_energy / degrees)
