"""Fuses a transported PCA with a target's own data (section 4.4 of the paper)."""

from dataclasses import dataclass

import numpy as np

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.lazy import lazy
from mtviewer.manifolds.base import Manifold
from mtviewer.progress import SILENT, Progress
from mtviewer.stats.folds import assign_folds
from mtviewer.stats.pca import Pca, transport_into
from mtviewer.stats.products import column_blocks, inner_products, leading_axes, principal_rows

_BLEND_FOLDS = 5
_LEAK = 5e-4


@dataclass(frozen=True, eq=False)
class Fusion:
    """The models at the target's mean. They share one frame, so each is a small eigenproblem.

    The frame is the transported modes, followed by what the target adds to them. `coordinates` (n, F) are
    the target's centred tangents in it, and `noise` is the energy that rounding can give a direction.
    """

    source: Pca
    transported: Pca
    coordinates: Array
    noise: float

    @lazy
    def target(self) -> Pca:
        """V_S, with all of its modes."""
        return self._mixture(0.0, 1.0, None)

    @lazy
    def fused(self) -> Pca:
        """V_F: the whole frame, turned to the principal axes of Eq. 5 with equal shares."""
        covariance = self._scatter(0.5, 0.5 / max(self._degrees, 1), self.coordinates)
        variances, columns = np.linalg.eigh(covariance)
        total = (self.transported.total_variance + self.target.total_variance) / 2
        frame = self.transported.frame
        return Pca(self.transported.mean, frame, np.maximum(variances[::-1], 0), total, columns.T[::-1])

    def blended(self, blend: float) -> Pca:
        """V_λ: the leading PCA of [λ V_Γ σ, (1 − λ) X], with as many modes as the source (Eq. 6)."""
        return self._mixture(blend**2, (1 - blend) ** 2, self.transported.modes)

    def choose_blend(self, groups: Array | None = None, progress: Progress = SILENT) -> float:
        """The λ whose Blended best reconstructs held-out target subjects, in the tangent space."""
        count = len(self.coordinates)
        folds = assign_folds(np.arange(count) if groups is None else groups, _BLEND_FOLDS)
        if len(folds) < 2 or self.transported.modes == 0:
            return 1.0

        def blend_at(log_odds: float) -> float:
            # The odds are those of the source's weight against the whole target's.
            ratio = (10**log_odds * self._degrees) ** 0.5
            return round(float(ratio / (1 + ratio)), 3)

        def errors(trials: list[float]) -> dict[float, float]:
            jobs = [(blend_at(log_odds), held) for log_odds in trials for held in folds]
            found = parallel.run(lambda job: self._held_out_error(*job), jobs, progress.quiet())
            return dict(zip(trials, np.reshape(found, (len(trials), -1)).sum(axis=1), strict=True))

        tried = errors([-2.0, 0.0, 2.0])
        if max(tried.values()) <= min(tried.values()) * (1 + 1e-9) + self.noise:
            return blend_at(0.0)  # λ changes nothing, as where the target adds no direction
        centre = min(tried, key=tried.__getitem__)
        tried |= errors([centre - 1, centre + 1])
        odds, values = np.array(sorted(tried.items())).T
        least = int(values.argmin())
        if least in (0, len(odds) - 1):
            return blend_at(odds[least])
        around = slice(least - 1, least + 2)
        curve, slope, _ = np.polyfit(odds[around], values[around], 2)
        return blend_at(-slope / (2 * curve))

    def _held_out_error(self, blend: float, held: Array) -> float:
        training = np.delete(self.coordinates, held, axis=0)
        centre = training.mean(axis=0)
        scatter = self._scatter(blend**2, (1 - blend) ** 2, training - centre)
        dropped = np.linalg.eigh(scatter)[1][:, : -self.transported.modes]
        return float(np.square((self.coordinates[held] - centre) @ dropped).sum())

    @property
    def _degrees(self) -> int:
        return len(self.coordinates) - 1

    def _scatter(self, source_weight: float, subject_weight: float, coordinates: Array) -> Array:
        scatter = subject_weight * (coordinates.T @ coordinates)
        scatter[np.diag_indices(self.transported.modes)] += source_weight * self.transported.variances
        return scatter

    def _mixture(self, source_weight: float, subject_weight: float, most: int | None) -> Pca:
        scatter = self._scatter(source_weight, subject_weight, self.coordinates)
        energies, axes = leading_axes(scatter, most, 0.0 if source_weight else subject_weight * self.noise)
        weight = source_weight + subject_weight * self._degrees or 1.0
        beyond = source_weight * (self.transported.total_variance - self.transported.variances.sum())
        total = float(np.trace(scatter) + beyond) / weight
        return Pca(self.transported.mean, self.transported.frame, energies / weight, total, axes)


def fuse(
    manifold: Manifold,
    source: Pca,
    mean: Array,
    tangents: Array,
    *,
    resolution: float = 0.0,
    progress: Progress = SILENT,
) -> Fusion:
    """Transport `source` to the target's `mean`, and join it with the target's `tangents` (n, dim) there."""
    progress = progress.quiet()
    count, modes = len(tangents), source.modes
    frame = np.empty((modes + count, manifold.dim), tangents.dtype)
    transport_into(frame, manifold, source, mean)
    rest = tangents - tangents.mean(axis=0)
    epsilon = float(np.finfo(rest.dtype).eps)
    resolution = max(resolution, 8 * epsilon * float(np.sqrt(np.vecdot(tangents, tangents).max())))
    along = np.zeros((count, modes))
    for _ in range(2):
        along += _remove_span(rest, frame[:modes], progress)
        added = principal_rows(rest, count - 1, resolution=resolution, progress=progress).basis
        # What rounding leaves of the transported modes would pass for new directions.
        if np.linalg.norm(frame[:modes] @ added.sum(axis=0)) < _LEAK:
            break
    frame = frame[: modes + len(added)]
    frame[modes:] = added
    coordinates = np.hstack([along, inner_products(rest, added, progress)])
    transported = Pca(mean, frame, source.variances, source.total_variance)
    noise = resolution**2 * (1 + (count / manifold.dim) ** 0.5) ** 2
    return Fusion(source, transported, coordinates - coordinates.mean(axis=0), noise)


def _remove_span(rows: Array, basis: Array, progress: Progress) -> Array:
    """Subtract the rows' projections on `basis`, in place, and return their coefficients."""
    along = inner_products(rows, basis, progress)
    narrow = along.astype(rows.dtype)

    def subtract(block: slice) -> None:
        rows[:, block] -= narrow @ basis[:, block]

    parallel.run(subtract, column_blocks(rows), progress)
    return along
