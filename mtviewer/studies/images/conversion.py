"""Raises the frame rate of a file of any length."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.files.frame_writers import check_output, write_frames
from mtviewer.files.frames import Clip, open_clip
from mtviewer.files.limits import require_memory
from mtviewer.files.video import Timed, open_video
from mtviewer.lsml.images.interpolation import Method, check_factor, interpolate_frames, window_length
from mtviewer.progress import SILENT, Progress

_WITH_SOUND = (".mp4", ".mov", ".mkv")

# For each pixel of a window's frame, and of a frame that is being drawn.
_BYTES_HELD, _BYTES_WORKING = 50, 250


def interpolate_file(
    source: str | Path,
    output: str | Path,
    factor: int = 2,
    method: Method = "best",
    progress: Progress = SILENT,
) -> int:
    """Write a video, or a folder of PNG files if `output` has no suffix, and return the number of frames.

    A video keeps its sound and its duration. Nothing appears under `output` until it is complete.
    """
    output = Path(output)
    check_factor(factor)
    clip = open_clip(source, unbiased=bool(output.suffix))
    check_output(output, clip.path)  # a folder that holds one video stands for that file
    require_memory(window_bytes(clip, factor), f"Interpolating {source}")
    progress.stage(f"Interpolating {clip.path.name}", clip.count and (clip.count - 1) * factor + 1)
    like = clip.path if clip.is_video else None
    return write_frames(output, _retimed(clip, factor, method, progress), clip.rate * factor, clip.deep, like)


def window_bytes(clip: Clip, factor: int) -> int:
    """The memory that interpolating takes, however long the clip is."""
    held = min(window_length(clip.pixels) + 3, clip.count or 1000)
    return clip.pixels * (held * _BYTES_HELD + min(parallel.WORKERS, held * factor) * _BYTES_WORKING)


def lost_sound(source: Path, output: Path) -> str:
    """A sentence if the source has sound that the written `output` cannot hold."""
    if output.suffix.lower() in _WITH_SOUND or not (clip := open_clip(source)).is_video:
        return ""
    with open_video(clip.path) as container:
        silent = not container.streams.audio
    return "" if silent else f"The sound of {source} is not in {output.name}. Only a video file keeps it."


def _retimed(clip: Clip, factor: int, method: Method, progress: Progress) -> Iterator[Timed]:
    """New frames share out the time between two originals. The last original stays as long as it did."""
    times: deque[tuple[Fraction, Fraction]] = deque()

    def originals() -> Iterator[Array]:
        for frame in clip:
            times.append((frame.start, frame.end))
            yield frame.pixels

    frames = interpolate_frames(originals(), factor, method, progress=progress)
    shown = next(frames)
    for index, coming in enumerate(frames):
        part, start = index % factor, times[0][0]
        length = (times[1][0] - start) / factor
        yield Timed(shown, start + part * length, start + (part + 1) * length)
        progress.advance()
        shown = coming
        if part == factor - 1:
            times.popleft()
    yield Timed(shown, *times[0])
