"""A frame between two others, as the mean of the fields' frames plus a learned mix of correction images."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mtviewer.arrays import Array
from mtviewer.lsml.images import planes
from mtviewer.lsml.images.field_kernels import blend
from mtviewer.lsml.images.fields import SUPPLE, neighbours
from mtviewer.lsml.images.motion import Motion

_TABLE = {
    "overlap": (1.0, 0.7, 0.4),
    "soft": (0.0, 0.0, 0.07),
    "cross-fade": (0.0, 0.0, 0.06),
    "bend": (0.5, 0.7, 0.9),
    "unsteady": (0.1, 0.05, 0.15),
    "outer frames": (0.0, 0.0, 0.1),
    "uncovered": (0.0, 0.2, 0.2),
}
USUAL_WEIGHTS = np.array(list(_TABLE.values()))
"""Of each correction image, where the warped frames match well, fairly and badly. A clip moves them."""

_GATES = np.log([1.2, 4.0, 14.0])
_SAMPLES = 8000
_RIDGES = (1.0, 3.0, 10.0, 1e6)


@dataclass(frozen=True, eq=False)
class Draft:
    """One frame before its correction."""

    fields: list[Array]
    base: Array
    mismatch: Array
    images: dict[str, Array]
    bend: Array | None
    """Where the curved path puts each pixel, if the neighbouring steps tell."""

    def corrected(self, weights: Array) -> Array:
        gates = _gates(planes.shrink(self.mismatch, 0.5))
        frame = self.base.copy()
        for name, row in zip(_TABLE, weights.astype(np.float32), strict=True):
            if name in self.images:
                frame += planes.resize(np.tensordot(row, gates, 1), frame.shape) * self.images[name]
        return frame

    def evidence(self, truth: Array) -> Array:
        """The Gram matrix of the gated images and, last, of what `base` lacks, on a sample of the pixels."""
        lack = truth - self.base
        # Sampling by the size of the error, and weighting back, spends the sample where the squares are.
        odds = planes.box(np.abs(lack), 5).ravel() + 1
        ladder = np.cumsum(odds, dtype=float)
        picked = np.searchsorted(ladder, (np.arange(_SAMPLES) + 0.5) * ladder[-1] / _SAMPLES)
        missing = np.zeros_like(lack)
        images = np.array([self.images.get(name, missing).ravel()[picked] for name in _TABLE])
        gated = (images[:, None] * _gates(self.mismatch.ravel()[picked])).reshape(-1, _SAMPLES)
        rows = np.vstack([gated, lack.ravel()[picked]])
        return (rows * (odds.mean() / _SAMPLES / odds[picked])) @ rows.T


def _gates(mismatch: Array) -> Array:
    level = np.log(np.minimum(mismatch, 50) + 0.5)
    bells = np.array([np.exp(-np.square(level - float(centre))) for centre in _GATES])
    return bells / bells.sum(axis=0)


def draft(before: Motion | None, motion: Motion, after: Motion | None, time: float) -> Draft:
    fine, ease = motion.fine, 4 * time * (1 - time)
    rough = motion.fields_at(time)
    fields = [
        fine.refine(planes.resize_field(field, fine.shape), time, SUPPLE, planes.CUBIC) for field in rough
    ]
    warped = [fine.warped(field, time, planes.LANCZOS) for field in fields]
    frames = [blend(*pair, field, time) for pair, field in zip(warped, fields, strict=True)]
    base, field = planes.mean(frames), planes.mean(fields)
    early, late = (planes.mean(side) for side in zip(*warped, strict=True))
    mismatch = planes.box(planes.mean([cv2.absdiff(*pair) for pair in warped]), 7)
    soft = planes.blur(base, 1) - base
    images = {
        "overlap": planes.resize(_overlap(motion, fields, time), fine.shape, planes.CUBIC),
        "soft": ease * soft,
        "cross-fade": cv2.addWeighted(fine.first, 1 - time, fine.second, time, 0) - base,
    }
    if before is None and after is None:
        return Draft(fields, base, mismatch, images, None)

    # Follow each pixel on into the frames before and after. A missing step is taken to equal this one.
    earlier, later, older, newer = field, field, early, late
    if before:
        earlier = planes.warp_field(planes.resize_field(before.fields[1.0], fine.shape), field, -time)
        older = planes.warp(before.fine.first, time * field + earlier, -1, planes.CUBIC)
    if after:
        later = planes.warp_field(planes.resize_field(after.fields[0.0], fine.shape), field, 1 - time)
        newer = planes.warp(after.fine.second, (1 - time) * field + later, 1, planes.CUBIC)
    acceleration = (later - earlier) / (2 if before and after else 1)
    lost, found = planes.mismatch(older, early, 5), planes.mismatch(newer, late, 5)
    size = cv2.magnitude(acceleration[0], acceleration[1])
    trust = 1 / (np.square(1 + (lost + found + mismatch) / 6) * (1 + np.square(size / 10)))
    bend = planes.box_field(acceleration * trust, 11) * (ease / 8 / (planes.box(trust, 11) + 0.01))
    images["bend"] = planes.warp(base, bend, 1, planes.CUBIC) - base
    images["unsteady"] = ease * soft * np.minimum(planes.box(size, 11) / 4, 2)
    images["outer frames"] = ease * ((early + late - older - newer) / 2).clip(-15, 15)
    if before and after:
        images["uncovered"] = ease * (lost - found) / (lost + found + 4) * (late - early)
    return Draft(fields, base, mismatch, images, bend)


def _overlap(motion: Motion, fields: Sequence[Array], time: float) -> Array:
    """What changes if each pixel also tries its neighbours' vectors, weighted by how well they match."""
    level = motion.coarse
    plain, mixed, total = (np.zeros(level.shape, np.float32) for _ in range(3))
    for fine in fields:
        own = planes.resize_field(fine, level.shape)
        for field in (own, *neighbours(own, (3,))):
            early, late = level.warped(field, time)
            frame, weight = blend(early, late, field, time), (planes.mismatch(early, late, 5) + 2) ** -2
            mixed += weight * frame
            total += weight
            if field is own:
                plain += frame
    return mixed / total - plain / len(fields)


def learn_weights(evidence: Sequence[Array]) -> Array:
    """Ridge regression towards the usual weights, as far from them as helps on frames that are left out."""
    if len(evidence) < 2:
        return USUAL_WEIGHTS
    grams = np.array([gram / (gram[-1, -1] + 0.1) for gram in evidence], float)  # as PSNR weighs frames
    total = grams.sum(axis=0)

    def left_out_error(ridge: float) -> float:
        weights = np.pad(_regress(total - grams, ridge), ((0, 0), (0, 1)), constant_values=-1)
        return float(np.log(np.einsum("na,nab,nb->n", weights, grams, weights) + 1e-3).sum())

    return _regress(total, min(_RIDGES, key=left_out_error)).reshape(USUAL_WEIGHTS.shape)


def _regress(gram: Array, ridge: float) -> Array:
    products, moments = gram[..., :-1, :-1], gram[..., :-1, -1]
    pull = ridge * (np.einsum("...aa->...a", products) + 0.02)
    system = products + pull[..., None] * np.eye(USUAL_WEIGHTS.size)
    return np.linalg.solve(system, (moments + pull * USUAL_WEIGHTS.ravel())[..., None])[..., 0]
