"""A set of descriptors, seen from its own Karcher mean."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.descriptors.validity import checked_array
from mtviewer.errors import Refusal
from mtviewer.manifolds.spd import Spd
from mtviewer.progress import SILENT, Progress
from mtviewer.stats.mean import Mean, batches, karcher_mean

_TOO_FAR = "The matrices lie too far apart to compare in double precision. Shrink them towards the identity."


@dataclass(frozen=True, eq=False)
class Domain:
    """`matrices` (N, n, n) or (N, F, n, n), their `mean`, and their `tangents` (N, dim) there."""

    matrices: Array
    mean: Mean
    tangents: Array

    @property
    def varies(self) -> bool:
        return bool(np.ptp(self.tangents, axis=0).max() > 1e-10)


def tangent_map(base: Array, matrices: Array, progress: Progress = SILENT) -> Array:
    """The coordinates (N, dim) of `matrices` at `base`, on all cores."""
    manifold = Spd.around(base)
    tangents = np.empty((len(matrices), manifold.dim))

    def fill(rows: slice) -> None:
        with np.errstate(invalid="ignore", divide="ignore"):
            tangents[rows] = manifold.log(base, matrices[rows])
        if not np.isfinite(tangents[rows]).all():
            raise Refusal(_TOO_FAR)

    parallel.run(fill, batches(len(matrices), manifold.dim), progress.quiet())
    return tangents


def centre(matrices: ArrayLike, progress: Progress = SILENT) -> Domain:
    """The Karcher mean of positive definite matrices, and their tangents at it."""
    return centre_checked(checked_array(matrices, "The array"), progress)


@parallel.serial_blas()  # BLAS threads woken between passes would spin, and take a core from the next
def centre_checked(matrices: Array, progress: Progress = SILENT) -> Domain:
    """As `centre`, for matrices that have passed `validity.checked`."""
    matrices = np.asarray(matrices, np.float64)
    average = np.einsum("n...->...", matrices) / len(matrices)
    manifold = Spd.around(average)
    # One whole step gets the determinants right. They are flat directions, where shorter steps would crawl.
    tangents = tangent_map(average, matrices, progress)
    start = manifold.exp(average, np.einsum("nd->d", tangents)[None] / len(matrices))[0]
    with suppress(np.linalg.LinAlgError):
        mean = karcher_mean(manifold, matrices, start=start, out=tangents, progress=progress)
        if np.isfinite(mean.residual):
            return Domain(matrices, mean, tangents)
    raise Refusal(_TOO_FAR)
