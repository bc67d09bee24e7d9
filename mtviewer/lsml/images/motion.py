"""What is known of the step from one frame to the next."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mtviewer.arrays import Array
from mtviewer.lazy import lazy
from mtviewer.lsml.images import planes
from mtviewer.lsml.images.fields import STIFF, SUPPLE, Level, solve_field

STEADY = (1.0, 0.0)


@dataclass(frozen=True, eq=False)
class Motion:
    """`fields` are solved on the `coarse` level, and keyed by their time."""

    fine: Level
    coarse: Level
    fields: dict[float, Array]
    fade: tuple[float, float]
    """The gain and offset that were taken out of the second frame."""
    difference: Array
    """Of the frames as they are, on the coarse level."""
    residual: float
    """The mean absolute difference once they are aligned."""
    likeness: float
    """How well the frames' detail correlates once they are aligned."""

    @lazy
    def change(self) -> float:
        return float(np.abs(self.difference).mean())

    def relit(self, plane: Array, time: float) -> Array:
        gain, offset = self.fade
        return plane if self.fade == STEADY else plane * (1 + time * (gain - 1)) + time * offset

    def fields_at(self, time: float) -> list[Array]:
        return [self.coarse.move(field, start, time) for start, field in self.fields.items()]


def estimate_motion(
    first: Sequence[Array], second: Sequence[Array], filters: Array, thorough: bool
) -> Motion:
    """From two pyramids: one field at the middle and, if `thorough`, one at each end."""
    gain, offset = fade = _fade(first[1], second[1])
    difference = second[1] - first[1]
    if fade != STEADY:
        second = [(plane - offset) / gain for plane in second]
    fine, *levels = (Level(a, b, filters) for a, b in zip(first, second, strict=True))
    coarse = levels[0]
    fields = {0.5: solve_field(levels, 0.5, STIFF if thorough else SUPPLE, (4,))}
    if thorough:
        ends = {time: solve_field(levels, time, SUPPLE, (3, 8)) for time in (0.0, 1.0)}
        for time, field in ends.items():
            rival = coarse.move(ends[1 - time], 1 - time, time)
            fields[time] = coarse.refine(coarse.choose(field, [rival], time), time, SUPPLE)
    early, late = coarse.warped(planes.box_field(fields[0.5], 9), 0.5)
    return Motion(
        fine, coarse, fields, fade, difference, float(cv2.absdiff(early, late).mean()), _likeness(early, late)
    )


def _fade(first: Array, second: Array) -> tuple[float, float]:
    """A change of exposure, if that is most of what happens. It would be mistaken for motion."""
    gain = float(second.std() / max(first.std(), 1.0))
    offset = float(second.mean() - gain * first.mean())
    explains = np.abs(second - gain * first - offset).mean() < 0.7 * np.abs(second - first).mean()
    return (gain, offset) if explains and 0.3 < gain < 3 else STEADY


def _likeness(early: Array, late: Array) -> float:
    small = (planes.shrink(plane, 64 / np.sqrt(plane.size)) for plane in (early, late))
    early, late = (plane - planes.box(plane, 9) for plane in small)
    return float(2 * (early * late).mean() + 1) / float((early**2 + late**2).mean() + 1)


def is_cut(before: Motion | None, motion: Motion, after: Motion | None) -> bool:
    """Frames that cannot be aligned, where the steps on either side are much calmer."""
    around = [other for other in (before, after) if other]
    if not around:
        return motion.likeness < 0.45
    lost, usual = 1 - motion.likeness, max(1 - other.likeness for other in around)
    unlike = lost > max(0.4, 2 * usual) or lost > max(0.25, 10 * usual)
    return unlike or motion.residual > max(20, *(5 * other.residual for other in around))


def is_dissolve(before: Motion | None, motion: Motion, after: Motion | None) -> bool:
    """Every pixel changes as it does in a neighbouring step. A cross-fade follows that straight path."""
    bends = (cv2.absdiff(motion.difference, other.difference).mean() for other in (before, after) if other)
    return any(bend < min(0.25 * motion.change, 2.5 * motion.residual) for bend in bends)


def continues(motion: Motion, other: Motion | None) -> Motion | None:
    """The neighbouring step, unless a cut or a repeated frame makes it a poor guide to this one."""
    if other is None or other.likeness < 0.6 * motion.likeness:
        return None
    return other if max(motion.change, other.change) < 3 * min(motion.change, other.change) else None
