"""Sequences of frames: a video, a GIF, a multi-page TIFF, a folder of pictures, or `frames` in a .npz."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.frame_paths import VIDEO_SUFFIXES, frame_files
from mtviewer.files.limits import require_at_most, require_memory
from mtviewer.files.numpy_files import array_headers, read_arrays
from mtviewer.files.pictures import IMAGE_SUFFIXES, open_picture, page_pixels, read_image, white_level
from mtviewer.files.video import USUAL_RATE, Timed, evenly, frame_rate, open_video, pixel_format, video_frames
from mtviewer.lsml.images import planes
from mtviewer.progress import SILENT, Progress
from mtviewer.shapes.wording import listed

MOST_FRAME_PIXELS, MOST_FRAMES = 36_000_000, 1_000_000


@dataclass(frozen=True, eq=False)
class Clip:
    """A sequence whose headers have been read. Iterating reads its frames, one at a time."""

    path: Path
    shape: tuple[int, ...]
    count: int
    """0 if the header does not say."""
    rate: Fraction
    deep: bool
    """Whether it has more than 8 bits."""
    is_video: bool
    source: Callable[[], Iterator[Timed]]

    def __iter__(self) -> Iterator[Timed]:
        number = 0
        for number, frame in enumerate(self.source(), 1):
            pixels = planes.checked(frame.pixels, f"Frame {number} of {self.path}")
            if pixels.shape[:2] != self.shape[:2]:
                raise Refusal(
                    f"Frame {number} of {self.path} is {size_words(pixels.shape)}, and the first is "
                    f"{size_words(self.shape)}. All frames must have one size."
                )
            yield frame._replace(pixels=np.dstack([pixels] * 3) if pixels.ndim < len(self.shape) else pixels)
        _require_two(self.path, number)

    @property
    def pixels(self) -> int:
        return self.shape[0] * self.shape[1]


def size_words(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}×{shape[0]}"


def open_clip(path: str | Path, unbiased: bool = False) -> Clip:
    """A video gives the pixels that FFmpeg gives or, if it is to be encoded again, `unbiased` ones."""
    path = Path(path)
    suffix = path.suffix.lower()
    if path.is_dir():
        clip = _folder(path, unbiased)
    elif suffix in IMAGE_SUFFIXES:
        clip = _pages(path)
    else:
        clip = _stack(path) if suffix in (".npz", ".npy") else _video(path, unbiased)
    _require_limits(path, clip.count, clip.pixels)
    return clip


def read_frames(path: str | Path, progress: Progress = SILENT) -> Array:
    """Every frame, as floats from 0 to 1: (N, H, W), or (N, H, W, 3) if any has colour."""
    return stack_frames(open_clip(path), progress=progress)


def stack_frames(
    clip: Clip,
    first: int = 0,
    count: int | None = None,
    longest_side: int | None = None,
    progress: Progress = SILENT,
) -> Array:
    """Up to `count` frames from the `first`, shrunk to `longest_side` if they are larger."""
    scale = min(longest_side / max(clip.shape[:2]), 1) if longest_side else 1
    expected = min(filter(None, [count, max(clip.count - first, 0)]), default=0)
    each = 8 * np.prod(clip.shape, dtype=float) * scale**2  # the list and the stack
    require_memory(expected * each, f"Reading {expected:,} frames of {clip.path}")
    progress.stage(f"Reading {clip.path.name}", expected and first + expected)
    frames: list[Array] = []
    for index, frame in enumerate(islice(clip, None if count is None else first + count)):
        progress.advance()
        if index >= first:
            frames.append(planes.shrink(frame.pixels, scale))
        if len(frames) > expected:
            require_memory(len(frames) * each / 2, f"Reading {clip.path}")
    if len(frames) < 2:
        raise Refusal(f"{clip.path} has fewer than two frames from frame {first + 1:,} on. Start earlier.")
    is_grey = all(frame.ndim == 3 and (frame == frame[..., :1]).all() for frame in frames)
    return np.array([frame[..., 0] for frame in frames] if is_grey else frames)


def _require_limits(path: Path, count: int, pixels: int) -> None:
    require_at_most(count, MOST_FRAMES, "frames", path)
    require_at_most(pixels, MOST_FRAME_PIXELS, "pixels a frame", path)


def _require_two(path: Path, count: int) -> None:
    if count < 2:
        raise Refusal(
            f"{path} is {'a single frame' if count else 'without frames'}, and at least two are needed."
        )


def _video(path: Path, unbiased: bool) -> Clip:
    with open_video(path) as container:
        stream = container.streams.video[0]
        _require_limits(path, stream.frames, stream.cctx.width * stream.cctx.height)
        rate, deep = frame_rate(stream), pixel_format(stream).endswith("le")
        count = stream.frames or round((container.duration or 0) * rate / 1_000_000)
    start = [frame.pixels.shape for frame in islice(video_frames(path), 2)]
    _require_two(path, len(start))
    return Clip(path, start[0], count, rate, deep, True, lambda: video_frames(path, unbiased))


def _stack(path: Path) -> Clip:
    name = path.stem if path.suffix.lower() == ".npy" else "frames"
    header = array_headers(path).get(name)
    if (
        header is None
        or len(header.shape) < 3
        or header.shape[3:] not in ((), (3,))
        or header.dtype.kind not in "fiub"
    ):
        raise Refusal(f"{path} needs an array 'frames' of numbers, with the shape (N, H, W) or (N, H, W, 3).")
    _require_two(path, header.shape[0])
    _require_limits(path, header.shape[0], header.shape[1] * header.shape[2])
    frames = read_arrays(path, [name])[name]
    deep = frames.dtype != np.uint8
    return Clip(
        path, frames.shape[1:], len(frames), USUAL_RATE, deep, False, lambda: evenly(iter(frames), USUAL_RATE)
    )


def _look(page: Image.Image) -> tuple[tuple[int, int], bool, bool]:
    """From its header: a page's stored height and width, whether it is colour, and whether it is deep."""
    colour = page.format == "GIF" or Image.getmodebase(page.mode) != "L"
    return page.size[::-1], colour, page.mode == "F" or white_level(page) > 255


def _frame_pixels(page: Image.Image, path: Path) -> Array:
    pixels = page_pixels(page, path, colour=True)
    # The slack that floats get would let a CT scan's negative values through, to be clipped on writing.
    if page.mode.startswith("I") and not 0 <= pixels.min() <= pixels.max() <= 1:
        raise Refusal(f"{path} has values outside 0 to 65,535. Shift or scale it to unsigned 16 bits.")
    return pixels


def _pages(path: Path) -> Clip:
    with open_picture(path) as stored:
        count = getattr(stored, "n_frames", 1)
        _require_two(path, count)
        looks = [_look(stored)]
        for index in range(1, count if stored.format == "TIFF" else 1):
            stored.seek(index)
            looks.append(_look(stored))
        rate = 1 / _seconds(stored)

    def frames() -> Iterator[Timed]:
        time = Fraction(0)
        with open_picture(path) as stored:
            for index in range(count):
                stored.seek(index)
                pixels = _frame_pixels(stored, path)
                yield Timed(pixels, time, time := time + _seconds(stored))

    _, colours, depths = zip(*looks, strict=True)
    return Clip(path, (*read_image(path).shape, *[3] * any(colours)), count, rate, any(depths), False, frames)


def _seconds(page: Image.Image) -> Fraction:
    return Fraction(round(page.info.get("duration", 0)), 1000) or 1 / USUAL_RATE


def _folder(folder: Path, unbiased: bool) -> Clip:
    files = frame_files(folder)
    if len(files) == 1:
        return open_clip(files[0], unbiased)
    if not files or files[0].suffix.lower() in VIDEO_SUFFIXES:
        raise Refusal(f"{folder} holds no pictures. For a video, choose its file and not its folder.")
    looks = []
    for file in files:
        with open_picture(file) as stored:
            if getattr(stored, "is_animated", False) and stored.format != "MPO":
                raise Refusal(
                    f"{file} has several frames of its own. Choose that file, or move it out of the folder."
                )
            looks.append(_look(stored))
    sizes, colours, depths = zip(*looks, strict=True)
    usual = Counter(sizes).most_common(1)[0][0]
    if odd := [
        f"{file.name} is {size_words(size)}"
        for file, size in zip(files, sizes, strict=True)
        if sorted(size) != sorted(usual)  # its orientation may yet turn it
    ]:
        raise Refusal(f"In {folder}, {listed(odd, 8)}, and the other frames are {size_words(usual)}.")

    def read(file: Path) -> Array:
        with open_picture(file) as stored:
            return planes.checked(_frame_pixels(stored, file), str(file))

    def frames() -> Iterator[Timed]:
        return evenly(parallel.stream(read, files), USUAL_RATE)

    return Clip(
        folder,
        (*read_image(files[0]).shape, *[3] * any(colours)),
        len(files),
        USUAL_RATE,
        any(depths),
        False,
        frames,
    )
