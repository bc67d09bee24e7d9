"""Frame-rate up-conversion. Frames are float32 from 0 to 1, grey (H, W) or RGB (H, W, 3)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Literal, get_args

import cv2
import numpy as np

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.errors import Refusal, require_choice
from mtviewer.lsml.images import planes
from mtviewer.lsml.images.correction import USUAL_WEIGHTS, draft, learn_weights
from mtviewer.lsml.images.fields import Level
from mtviewer.lsml.images.filters import FIXED, learn_filters, tangent_images
from mtviewer.lsml.images.motion import STEADY, Motion, continues, estimate_motion, is_cut, is_dissolve
from mtviewer.lsml.solver import solve_ridge
from mtviewer.progress import SILENT, Progress

Method = Literal["best", "fast", "single", "cross-fade"]
MOST_FACTOR = 1000
_SMALLEST_TO_HALVE = 32
_WINDOW_PIXELS, _SHORTEST_WINDOW, _LONGEST_WINDOW = 8_000_000, 6, 32
_COLOUR_BEND = 0.7


@dataclass(frozen=True, eq=False)
class ClipModel:
    """The tangent filters (4, 5, 5), and the weights of the correction images."""

    filters: Array
    weights: Array


UNTRAINED = ClipModel(FIXED, USUAL_WEIGHTS)


@dataclass(frozen=True, eq=False)
class _Step:
    first: Array
    second: Array
    motion: Motion
    model: ClipModel


def check_factor(factor: int) -> None:
    if not (isinstance(factor, int | np.integer) and 1 <= factor <= MOST_FACTOR):
        raise Refusal(f"The factor must be a whole number from 1 to {MOST_FACTOR}, not {factor}.")


def window_length(pixels: int) -> int:
    """How many steps are learned from, and held in memory, at a time."""
    return int(np.clip(_WINDOW_PIXELS // pixels, _SHORTEST_WINDOW, _LONGEST_WINDOW))


def learn_model(frames: Sequence[Array], progress: Progress = SILENT) -> ClipModel:
    """What the default method learns from a run of frames."""
    return _learn(parallel.run(_pyramid, frames), "best", progress.quiet())


def interpolate_frames(
    frames: Iterable[Array],
    factor: int = 2,
    method: Method = "best",
    model: ClipModel | None = None,
    progress: Progress = SILENT,
) -> Iterator[Array]:
    """Yield each frame as it is, with `factor` − 1 new ones between it and the next.

    Frames are read a window ahead, so any length fits in memory. Without a `model`, one is learned
    from each window of frames. Across a cut, the earlier frame is held.
    """
    check_factor(factor)
    require_choice("The method", method, get_args(Method))
    checked, quiet = planes.checked_frames(frames), progress.quiet()
    if factor == 1 or method == "cross-fade":
        yield from _cross_fade(checked, factor)
        return
    last = list(islice(checked, 1))
    yield from last
    steps: list[_Step | None] = [None]
    while last:
        del steps[:-2]  # a step is drawn once the one after it is known
        window = last + list(islice(checked, window_length(last[0].shape[0] * last[0].shape[1])))
        steps += _steps(window, method, model, quiet)
        yield from _frames_of(steps, factor, method, quiet)
        last = window[1:][-1:]
        del window


def _cross_fade(frames: Iterator[Array], factor: int) -> Iterator[Array]:
    start = list(islice(frames, 1))
    yield from start
    for first, second in pairwise(chain(start, frames)):
        yield from (first + (second - first) * (part / factor) for part in range(1, factor))
        yield second


def _pyramid(frame: Array) -> list[Array]:
    return planes.pyramid(planes.luma(frame))


def _motions(
    pyramids: Sequence[list[Array]], filters: Array, thorough: bool, progress: Progress
) -> list[Motion]:
    return parallel.run(lambda pair: estimate_motion(*pair, filters, thorough), pairwise(pyramids), progress)


def _steps(
    window: list[Array], method: Method, model: ClipModel | None, progress: Progress
) -> Sequence[_Step | None]:
    if len(window) < 2:
        return [None]
    pyramids = parallel.run(_pyramid, window, progress)
    model = model or _learn(pyramids, method, progress)
    motions = _motions(pyramids, model.filters, method == "best", progress)
    return [_Step(*pair, motion, model) for pair, motion in zip(pairwise(window), motions, strict=True)]


def _learn(pyramids: Sequence[list[Array]], method: Method, progress: Progress) -> ClipModel:
    """The correction is learned at half size, by dropping every second frame and drawing it again."""
    filters = learn_filters(pyramids)
    if method != "best" or len(pyramids) < 5 or min(pyramids[0][0].shape) < _SMALLEST_TO_HALVE:
        return ClipModel(filters, USUAL_WEIGHTS)
    small = [planes.shrink(levels[0], 0.5) for levels in pyramids]
    motions = _motions([planes.pyramid(plane) for plane in small[::2]], filters, True, progress)
    around = [None, *motions, None]

    def evidence(index: int) -> Array | None:
        before, motion, after = around[index : index + 3]
        assert motion
        if motion.fade != STEADY:
            return None
        first, middle, second = small[2 * index : 2 * index + 3]
        halves = cv2.norm(first, middle, cv2.NORM_L1), cv2.norm(middle, second, cv2.NORM_L1)
        if is_cut(before, motion, after) or max(halves) >= 3 * min(halves):  # a repeated frame is no midpoint
            return None
        return draft(continues(motion, before), motion, continues(motion, after), 0.5).evidence(middle)

    found = parallel.run(evidence, range(len(motions)), progress)
    return ClipModel(filters, learn_weights([gram for gram in found if gram is not None]))


def _frames_of(steps: list[_Step | None], factor: int, method: Method, progress: Progress) -> Iterator[Array]:
    """The frames after the first of every step but the outer two."""

    def draw(task: tuple[int, int]) -> Array:
        index, part = task
        before, after = (step.motion if step else None for step in (steps[index - 1], steps[index + 1]))
        step, time = steps[index], part / factor
        assert step
        if part == factor:
            return step.second
        if is_cut(before, step.motion, after) or np.array_equal(step.first, step.second):
            return step.first
        if method == "single":
            return _single(step, time)
        if is_dissolve(before, step.motion, after):
            return step.first + time * (step.second - step.first)
        if method == "fast":
            return _fast(step, time)
        return _best(continues(step.motion, before), step, continues(step.motion, after), time)

    tasks = [(index, part) for index in range(1, len(steps) - 1) for part in range(1, factor + 1)]
    return parallel.stream(draw, tasks, progress)


def _best(before: Motion | None, step: _Step, after: Motion | None, time: float) -> Array:
    drafted = draft(before, step.motion, after, time)
    light = drafted.corrected(step.model.weights)
    return _coloured(light, step, drafted.fields, time, drafted.bend)


def _fast(step: _Step, time: float) -> Array:
    fine = step.motion.fine
    field = planes.resize_field(step.motion.fields_at(time)[0], fine.shape)
    return _coloured(fine.between(field, time, planes.CUBIC), step, [field], time, None)


def _coloured(light: Array, step: _Step, fields: list[Array], time: float, bend: Array | None) -> Array:
    """Join the new luma with chroma that has followed the same fields."""
    light = step.motion.relit(light, time) / planes.WHITE
    if step.first.ndim == 3:
        first, second = (
            cv2.split(cv2.cvtColor(frame, cv2.COLOR_RGB2YCrCb)) for frame in (step.first, step.second)
        )
        chroma = []
        for channel in (1, 2):
            level = Level(first[channel], second[channel], step.model.filters)
            plane = planes.mean([level.between(field, time) for field in fields])
            chroma.append(plane if bend is None else planes.warp(plane, bend, _COLOUR_BEND))
        light = cv2.cvtColor(cv2.merge([light, *chroma]), cv2.COLOR_YCrCb2RGB)
    return light.clip(0, 1, out=light)


def _single(step: _Step, time: float) -> Array:
    """The poster's form: one ε for the whole pair, and tangent images that are added, not warped."""
    first, second, filters = planes.luma(step.first), planes.luma(step.second), step.model.filters
    tangents = tangent_images((first + second) / 2, filters).reshape(len(filters) + 1, -1).astype(float)
    coefficients = solve_ridge(tangents @ tangents.T, tangents @ (second - first).ravel(), 1e-3)
    taps = np.tensordot(coefficients[:-1], filters, 1).astype(np.float32)
    change = step.second - step.first
    # The parabola from A to B whose slope changes by (H(B) − H(A)) ε. The constant tangent cancels.
    return (step.first + time * change - time * (1 - time) / 2 * planes.correlate(change, taps)).clip(0, 1)
