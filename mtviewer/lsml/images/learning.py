"""Learns an image manifold from a sequence of frames."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import get_args

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.errors import Refusal, require_choice
from mtviewer.lsml.images import planes
from mtviewer.lsml.images.features import FAINT, Features, Kind, unit_grid
from mtviewer.lsml.images.filters import FIXED, first_moments
from mtviewer.lsml.images.motion import estimate_motion
from mtviewer.lsml.images.pairs import PatchPairs
from mtviewer.lsml.images.traversal import ImageManifold
from mtviewer.lsml.solver import Round
from mtviewer.progress import SILENT, Progress

MOST_DIRECTIONS, MOST_FRAMES = 6, 1000
_LONGEST_SIDE, _SHORTEST_SIDE = 96, 32
_ROUNDS, _MARGIN = 6, 3
_CALIBRATIONS, _FINER = 3, 3


@parallel.serial_blas()
def learn_manifold(
    frames: Iterable[ArrayLike],
    directions: int | None = None,
    kind: Kind | None = None,
    progress: Progress = SILENT,
) -> ImageManifold:
    """Learn from consecutive frames. What is None is chosen by the error on pairs that are left out."""
    if directions is not None and not 1 <= directions <= MOST_DIRECTIONS:
        raise Refusal(f"The number of directions must be from 1 to {MOST_DIRECTIONS}, not {directions}.")
    if kind is not None:
        require_choice("The kind of features", kind, get_args(Kind))
    lumas = [planes.luma(frame) for frame in planes.checked_frames(frames)]
    if not 2 <= len(lumas) <= MOST_FRAMES:
        raise Refusal(
            f"A manifold is learned from 2 to {MOST_FRAMES:,} frames, and there are {len(lumas):,}."
        )
    progress.stage("Learning the tangent filters")
    shape = lumas[0].shape
    scale, sigma = _working_scale(lumas)
    fine = [_oversampled(plane, scale, sigma) for plane in lumas]
    smooth = [_sampled(plane) for plane in fine]
    if not any(np.abs(a - b)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN].max() > 1e-4 for a, b in pairwise(smooth)):
        raise Refusal("The frames are all alike, so there is no change to learn from.")
    features, pairs, count = _choose(smooth, kind, directions, progress)
    fitted = _fit(features, pairs, count, _ROUNDS, progress)
    theta = fitted.theta.reshape(len(features.bank) + 1, -1, count)
    velocity = np.einsum("kc,ksd->csd", first_moments(features.bank), theta[:-1])
    shading = np.array([np.einsum("kyx,ksd->sd", features.bank, theta[:-1]) / FAINT, theta[-1]])

    progress.stage("Calibrating the speed", _CALIBRATIONS)
    velocity, shading, steps = _calibrate(fine, features, velocity, shading, fitted.coefficients, progress)
    velocity = velocity * np.divide(shape, smooth[0].shape)[::-1, None, None]
    basis = _natural_basis(features, smooth[len(smooth) // 2], scale, velocity, shading, steps)
    coordinates = np.cumsum([np.zeros(count), *np.linalg.solve(basis, steps.T).T], axis=0)
    manifold = ImageManifold(
        features,
        theta @ basis,
        velocity @ basis,
        shading @ basis,
        shape,
        scale,
        coordinates - coordinates[len(coordinates) // 2],
        1 - float(fitted.residuals.sum() / pairs.energies.sum()),
    )
    plain = replace(manifold, shading=0 * shading)
    return manifold if _walking_error(manifold, lumas) < 0.9 * _walking_error(plain, lumas) else plain


def _oversampled(plane: Array, scale: float, sigma: float) -> Array:
    """Blurred, on a finer grid than that of learning: aliasing and coarse warps both distort speeds."""
    shape = tuple(_FINER * round(side * scale) for side in plane.shape)
    quality = cv2.INTER_AREA if shape[0] < len(plane) else planes.LANCZOS
    return planes.blur(planes.resize(plane / planes.WHITE, shape, quality), _FINER * sigma)


def _sampled(plane: Array) -> Array:
    return np.ascontiguousarray(plane[_FINER // 2 :: _FINER, _FINER // 2 :: _FINER])


def _working_scale(lumas: list[Array]) -> tuple[float, float]:
    """A size and a blur at which a step is small enough to be linear."""
    shape = lumas[0].shape
    scale = min(1.0, max(_LONGEST_SIDE / max(shape), _SHORTEST_SIDE / min(shape)))
    speeds = []
    for index in np.unique(np.linspace(0, len(lumas) - 2, 5).astype(int)):
        first, second = (planes.pyramid(planes.shrink(plane, scale)) for plane in lumas[index : index + 2])
        motion = estimate_motion(first, second, FIXED, False)
        speeds.append(np.quantile(np.hypot(*planes.resize_field(motion.fields[0.5], motion.fine.shape)), 0.9))
    speed = max(float(np.median(speeds)), 1.0)
    smaller = min(scale, max(scale * min(1.5 / speed, 1), _SHORTEST_SIDE / min(shape)))
    return smaller, min(max(0.6 * speed * smaller / scale, 0.8), 3.0)


def _choose(
    smooth: list[Array], kind: Kind | None, directions: int | None, progress: Progress
) -> tuple[Features, PatchPairs, int]:
    """The simplest features, and the fewest directions, that come close to the best."""
    left_out = np.arange(len(smooth) - 1) % 3 == 1
    few = len(left_out) < 4
    trials: list[tuple[float, Features, PatchPairs, int]] = []
    kinds: tuple[Kind, ...] = (kind,) if kind else ("affine",) if few else get_args(Kind)
    for name in kinds:
        features = Features(name)
        pairs = _pairs(features, smooth, progress)
        counts = [directions] if directions else [1] if few else [1, 2, 3]
        for count in counts:
            error = 0.0
            if not few and pairs[left_out].energies.any() and pairs[~left_out].energies.any():
                theta = _fit(features, pairs[~left_out], count, _ROUNDS // 3, progress).theta
                error = pairs[left_out].unexplained(theta)
            trials.append((error + 0.06 * count + 0.03 * get_args(Kind).index(name), features, pairs, count))
            if error < 0.03:  # nothing richer can make up for its price
                return min(trials, key=lambda trial: trial[0])[1:]
    return min(trials, key=lambda trial: trial[0])[1:]


def _fit(features: Features, pairs: PatchPairs, count: int, rounds: int, progress: Progress) -> Round:
    return pairs.learn(pairs.guess(count, features.ridge), features.ridge, rounds, progress)


def _pairs(features: Features, smooth: list[Array], progress: Progress) -> PatchPairs:
    def example(pair: tuple[Array, Array]) -> tuple[Array, Array]:
        first, second = pair
        return features.example(features.responses((first + second) / 2), second - first, _MARGIN)

    return PatchPairs.of(parallel.stream(example, pairwise(smooth), progress.quiet()))


def _calibrate(
    fine: list[Array],
    features: Features,
    velocity: Array,
    shading: Array,
    steps: Array,
    progress: Progress,
) -> tuple[Array, Array, Array]:
    """First moments misjudge speeds by a few per cent. Warp each pair by them, and fit what is left."""
    places = features.places(unit_grid(_sampled(fine[0]).shape))
    theta = np.concatenate([velocity, shading])

    def example(index: int) -> tuple[Array, Array]:
        field = np.tensordot((theta[:2] @ steps[index]).astype(np.float32), places, 1)
        finer = planes.resize_field(field, fine[0].shape)
        early, late = (_sampled(planes.warp(fine[index + end], finer, end - 0.5)) for end in (0, 1))
        middle = (early + late) / 2
        shifts = np.array([planes.correlate(middle, taps) for taps in FIXED[:2]])
        responses = np.array([*shifts, FAINT * (middle - 0.5), np.full_like(middle, FAINT)])
        return features.example(responses, late - early + (shifts * field).sum(axis=0), _MARGIN)

    for _ in range(_CALIBRATIONS):
        pairs = PatchPairs.of(parallel.stream(example, range(len(steps)), progress.quiet()))
        state = pairs.learn(theta.reshape(-1, theta.shape[2]), features.ridge, 2)
        theta, steps = state.theta.reshape(theta.shape), state.coefficients
        progress.advance()
    return theta[:2], theta[2:], steps


def _natural_basis(
    features: Features, plane: Array, scale: float, velocity: Array, shading: Array, steps: Array
) -> Array:
    """Directions of one pixel a unit, the most travelled first. Two that translate become right and down."""
    places = features.places(unit_grid(plane.shape))
    detail = np.square([planes.correlate(plane, taps) for taps in FIXED[:2]]).sum(axis=0) + 1e-9
    moves = np.einsum("csd,syx->cyxd", velocity, places)
    gain, offset = np.einsum("csd,syx->cyxd", shading, places)
    shade = FAINT * (gain * (plane[..., None] - 0.5) + offset) / scale
    metric = (
        np.einsum("cyxa,cyxb,yx->ab", moves, moves, detail) + np.einsum("yxa,yxb->ab", shade, shade)
    ) / detail.sum()
    values, vectors = np.linalg.eigh(metric)
    basis = vectors / np.sqrt(values + 1e-9 * values.max() + 1e-30)
    travelled = np.linalg.solve(basis, steps.T)
    basis = basis @ np.linalg.eigh(travelled @ travelled.T)[1][:, ::-1]
    drift = np.einsum("cyxd,yx->cd", moves, detail) / detail.sum() @ basis
    if basis.shape[1] >= 2:
        left, sizes, right = np.linalg.svd(drift[:, :2])
        if sizes[1] > 0.3:
            basis[:, :2] = basis[:, :2] @ (
                np.linalg.inv(drift[:, :2]) if sizes[1] > 0.9 else (left @ right).T
            )
            return basis
    along = drift[np.abs(drift).argmax(axis=0), np.arange(len(basis))]
    forwards = np.linalg.solve(basis, steps.sum(axis=0))
    return basis * np.where(np.where(np.abs(along) > 0.5, along, forwards) < 0, -1, 1)


def _walking_error(manifold: ImageManifold, lumas: list[Array]) -> float:
    """The squared error of walks from the middle frame to a few others, away from the borders."""
    scale = 1.0 if manifold.features.kind == "uniform" else manifold.scale
    start, error = planes.shrink(lumas[len(lumas) // 2], scale) / planes.WHITE, 0.0
    centre = tuple(slice(side // 4, side - side // 4) for side in start.shape)
    for index in np.linspace(0, len(lumas) - 1, 4).astype(int):
        walked = manifold.walk(start, manifold.coordinates[index], steps=8)
        error += float(np.square(walked - planes.shrink(lumas[index], scale) / planes.WHITE)[centre].sum())
    return error
