"""What can be wrong with matrices, and the two cures for those that lack full rank."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.errors import Refusal

LARGEST_MATRIX = 256
# These apply after scaling to a unit diagonal, so neither the data's scale nor a channel's units matter.
_ROUNDING = 1e-4
_SMALLEST_EIGENVALUE = 1e-12
_MOST_NAMED = 10
_TINY = 8
"""Up to this size, work runs across the batch: a loop or a LAPACK call for each matrix costs more."""


class Fault(IntEnum):
    """From the mildest to the worst."""

    NONE = 0
    SINGULAR = 1
    INDEFINITE = 2
    ASYMMETRIC = 3
    NOT_FINITE = 4


_WORDING = {
    Fault.NOT_FINITE: "NaN or infinity",
    Fault.ASYMMETRIC: "entries that are far from symmetric",
    Fault.INDEFINITE: "a negative eigenvalue",
}


def faults(matrices: Array) -> Array:
    """The worst `Fault` of each sample in (N, n, n) or (N, F, n, n)."""
    pieces = parallel.chunks(len(matrices), 200_000 // matrices[0].size)
    found = np.concatenate(parallel.run(lambda rows: _faults(matrices[rows]), pieces))
    return found.reshape(len(matrices), -1).max(axis=1)


def checked(matrices: Array, title: object, allow_singular: bool = False) -> Array:
    """The matrices, exactly symmetric and in double precision. A refusal begins with `title`."""
    found = faults(matrices)
    problems = [f"{words} in {_named(found == fault)}" for fault, words in _WORDING.items() if fault in found]
    if problems:
        raise Refusal(f"{title} has {'; '.join(problems)}. Correct or remove them.")
    if Fault.SINGULAR in found and not allow_singular:
        values = np.linalg.eigvalsh(_scaled(matrices[found == Fault.SINGULAR][:100])[0])
        rank = min((values > _floor(values, matrices)).sum(axis=-1).min(), matrices.shape[-1] - 1)
        raise Refusal(
            f"{title} has rank {rank} of {matrices.shape[-1]} "
            f"in {_named(found == Fault.SINGULAR)}. An average reference, removed components, a flat channel "
            "or too few samples cause this. Keep to the common subspace (--common-subspace), or shrink the "
            "matrices (--shrinkage 0.01)."
        )
    symmetric = np.add(matrices, matrices.mT, dtype=np.float64, order="C")
    symmetric *= 0.5
    return symmetric


def checked_array(values: ArrayLike, title: str) -> Array:
    """As `checked`, for what a caller passes in place of a file."""
    matrices = np.asarray(values)
    shape, dtype = matrices.shape, matrices.dtype
    if len(shape) not in (3, 4) or shape[-1] != shape[-2] or not matrices.size or dtype.kind not in "fiu":
        raise Refusal(f"{title} must be real matrices (N, n, n) or (N, F, n, n), not {shape} of {dtype}.")
    return checked(matrices, title)


@dataclass(frozen=True, eq=False)
class Repair:
    """Restricts matrices to the columns of `basis` (n, r), then shrinks them towards a multiple of I."""

    basis: Array | None = None
    shrinkage: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.shrinkage < 1:
            raise Refusal(f"The shrinkage must be at least 0 and less than 1, not {self.shrinkage}.")

    def apply(self, matrices: Array, title: object) -> Array:
        if self.basis is None and not self.shrinkage:
            return matrices
        if self.basis is not None:
            matrices = self.basis.T @ matrices @ self.basis
        sphere = (
            np.einsum("...ii", matrices)[..., None, None] * np.eye(matrices.shape[-1]) / matrices.shape[-1]
        )
        return checked((1 - self.shrinkage) * matrices + self.shrinkage * sphere, f"{title}, once repaired,")


def common_subspace(*sets: Array) -> Array:
    """An orthonormal basis (n, r) of directions in which none of these sets (N, n, n) is flat."""
    if sets[0].ndim != 3:
        raise Refusal("The common subspace needs one matrix for each sample. Use shrinkage instead.")
    basis = np.eye(sets[0].shape[-1])
    for matrices in sets:
        average, scale = _scaled(basis.T @ matrices.mean(axis=0) @ basis)
        values, vectors = np.linalg.eigh(average)
        kept = values > _floor(np.linalg.eigvalsh(_scaled(matrices[:100])[0]), matrices)
        if kept.sum() < 2:
            raise Refusal("The matrices have fewer than two directions in common.")
        if not kept.all():
            basis = basis @ np.linalg.qr(vectors[:, kept] / scale[:, None]).Q
    return basis


def epoch_covariances(epochs: Array) -> Array:
    """The sample covariances (trials, channels, channels) of (trials, channels, samples)."""
    epochs = np.asarray(epochs)
    if epochs.ndim != 3 or epochs.shape[2] < 2 or not len(epochs):
        raise Refusal(f"Epochs must be (trials, channels, samples), and these are {epochs.shape}.")

    def covariances(rows: slice) -> Array:
        with np.errstate(invalid="ignore"):
            centred = epochs[rows] - epochs[rows].mean(axis=2, keepdims=True, dtype=np.float64)
            return centred @ centred.mT / (epochs.shape[2] - 1)

    return np.concatenate(parallel.run(covariances, parallel.chunks(len(epochs), 500_000 // epochs[0].size)))


def _scaled(matrices: Array) -> tuple[Array, Array]:
    """The matrices with a unit diagonal, and the scales that gave it. A flat channel stays flat."""
    diagonal = np.abs(np.einsum("...ii->...i", matrices), dtype=np.float64)
    largest = diagonal.max(axis=-1, keepdims=True)
    scale = np.sqrt(np.where(diagonal > 1e-28 * largest, diagonal, np.where(largest > 0, largest, 1.0)))
    return matrices / scale[..., :, None] / scale[..., None, :], scale


def _smallest(matrices: Array) -> float:
    epsilon = np.finfo(matrices.dtype).eps if matrices.dtype.kind == "f" else 0.0
    return max(_SMALLEST_EIGENVALUE, matrices.shape[-1] * float(epsilon))


def _floor(eigenvalues: Array, matrices: Array) -> float:
    """What counts as zero. Negative eigenvalues show how coarsely the file was rounded."""
    return max(_smallest(matrices), -10 * eigenvalues.min())


def _faults(matrices: Array) -> Array:
    if matrices.shape[-1] <= _TINY:
        matrices = np.asfortranarray(matrices)
    finite = np.asarray(np.isfinite(matrices).all(axis=(-2, -1)))
    identity = np.eye(matrices.shape[-1])
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = _scaled(matrices if finite.all() else np.where(finite[..., None, None], matrices, identity))[
            0
        ]
    scaled = scaled.clip(-1e6, 1e6)
    found = np.where(
        (np.abs(scaled - scaled.mT) > _ROUNDING).any(axis=(-2, -1)), Fault.ASYMMETRIC, Fault.NONE
    )
    found[~finite] = Fault.NOT_FINITE
    if not _all_exceed(scaled, _smallest(matrices)):
        least = np.linalg.eigvalsh(scaled)[..., 0]
        limits = [least < -_ROUNDING * len(identity), least <= _smallest(matrices)]
        found = np.maximum(found, np.select(limits, [Fault.INDEFINITE, Fault.SINGULAR], Fault.NONE))
    return found


def _all_exceed(matrices: Array, floor: float) -> bool:
    """Whether every eigenvalue is above `floor`, by the lower triangles. Factorising finds that quickest."""
    size, rest = matrices.shape[-1], matrices.copy(order="K")
    pivots = np.einsum("...ii->...i", rest)
    pivots -= floor
    if size > _TINY:
        try:
            np.linalg.cholesky(rest)
        except np.linalg.LinAlgError:
            return False
        return True
    with np.errstate(all="ignore"):
        for done in range(size - 1):
            for column in range(done + 1, size):
                factor = rest[..., column, done] / pivots[..., done]
                rest[..., column:, column] -= rest[..., column:, done] * factor[..., None]
    return bool((pivots > 0).all())


def _named(faulty: Array) -> str:
    indices = np.flatnonzero(faulty)
    if len(indices) == len(faulty) > 1:
        return "every matrix"
    more = f" and {len(indices) - _MOST_NAMED:,} more" if len(indices) > _MOST_NAMED else ""
    noun = "matrix" if len(indices) == 1 else "matrices"
    return f"{noun} {', '.join(map(str, indices[:_MOST_NAMED]))}{more} (counting from 0)"
