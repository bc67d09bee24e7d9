"""An excerpt interpolated by several methods, which are scored on any frames that were held out."""

from dataclasses import dataclass

import numpy as np

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.files.limits import require_memory
from mtviewer.lazy import lazy
from mtviewer.lsml.images.interpolation import Method, check_factor, interpolate_frames
from mtviewer.lsml.images.planes import as_bytes
from mtviewer.lsml.images.quality import psnr, ssim
from mtviewer.progress import SILENT, Progress
from mtviewer.studies.images.excerpts import Footage

METHODS: dict[Method, str] = {
    "best": "LSML",
    "fast": "Fast LSML",
    "single": "One-vector LSML",
    "cross-fade": "Cross-fade",
}


@dataclass(frozen=True, eq=False)
class Version:
    """One method's frames as bytes, and its PSNR and SSIM (held-out frames, 2)."""

    method: Method
    frames: Array
    scores: Array

    @property
    def name(self) -> str:
        return METHODS[self.method]


@dataclass(frozen=True, eq=False)
class Trial:
    """To hold out is to keep one frame in `factor`, and to draw the others again."""

    footage: Footage
    factor: int
    wants_scores: bool

    def __post_init__(self) -> None:
        check_factor(self.factor)

    @property
    def hold_out(self) -> bool:
        return self.wants_scores and 1 < self.factor < len(self.footage.frames)

    @property
    def remark(self) -> str:
        too_few = self.wants_scores and not self.hold_out
        return (too_few * "There are too few frames to hold any out. " + self.footage.remark).strip()

    @property
    def given(self) -> Array:
        return self.footage.frames[:: self.factor if self.hold_out else 1]

    @property
    def count(self) -> int:
        return (len(self.given) - 1) * self.factor + 1

    @lazy
    def held_out(self) -> Array:
        return np.flatnonzero(np.arange(self.count) % self.factor * self.hold_out)

    def version(self, method: Method, progress: Progress = SILENT) -> Version:
        shape = (self.count, *self.given.shape[1:])
        require_memory(np.prod(shape, dtype=float), f"Showing {self.count:,} frames")
        progress.stage(f"Interpolating: {METHODS[method]}", self.count)
        frames = np.empty(shape, np.uint8)
        for index, frame in enumerate(interpolate_frames(self.given, self.factor, method, progress=progress)):
            frames[index] = as_bytes(frame)
            progress.advance()

        def score(index: int) -> tuple[float, float]:
            pair = frames[index], self.footage.frames[index]
            return psnr(*pair), ssim(*pair)

        return Version(
            method, frames, np.reshape(parallel.run(score, self.held_out, progress.quiet()), (-1, 2))
        )


def verdict(trial: Trial, version: Version, faded: Version) -> str:
    if not trial.hold_out:
        old, new = float(trial.footage.rate), float(trial.footage.rate * trial.factor)
        return f"{len(trial.given)} frames become {trial.count:,}: from {old:.4g} to {new:.4g} a second."
    ours, plain = version.scores[:, 0].mean(), faded.scores[:, 0].mean()
    gain = f"{abs(ours - plain):.1f} dB {'above' if ours > plain else 'below'}"
    return (
        f"{version.name} draws the dropped frames at {ours:.1f} dB, "
        f"{gain if abs(ours - plain) >= 0.05 else 'no better than'} the cross-fade."
    )
