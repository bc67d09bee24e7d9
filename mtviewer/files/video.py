"""Reads video, frame by frame."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from heapq import heappop, heappush
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Interpolation

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.folders import file_size, reading

USUAL_RATE = Fraction(25)
UNBIASED = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
"""FFmpeg's usual conversion to RGB is a level too dark, which shows if the frames are encoded again."""

_REORDERING = 8
# Playlists and other formats that open further files or addresses are left out.
_FORMATS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,yuv4mpegpipe,h264,hevc"


class Timed(NamedTuple):
    """A frame from 0 to 1, and the seconds at which it appears and goes."""

    pixels: Array
    start: Fraction
    end: Fraction


def evenly(frames: Iterator[Array], rate: Fraction) -> Iterator[Timed]:
    return (Timed(frame, index / rate, (index + 1) / rate) for index, frame in enumerate(frames))


@contextmanager
def open_video(path: Path) -> Iterator[InputContainer]:
    """What goes wrong with the file inside the block is a refusal."""
    file_size(path)
    with reading(path):
        file = path.open("rb")
    try:
        with file, av.open(file, "r", options={"format_whitelist": _FORMATS}) as container:
            if not container.streams.video:
                raise Refusal(f"{path} has no pictures in it.")
            if container.streams.video[0].cctx is None:
                raise Refusal(f"{path} uses a codec that cannot be read. Convert it to H.264.")
            yield container
    except av.FFmpegError as error:
        raise Refusal(f"{path} is cut off, damaged or not a video. Copy or export it again.") from error


def frame_rate(stream: av.VideoStream) -> Fraction:
    rate = stream.average_rate or stream.guessed_rate or USUAL_RATE
    return Fraction(rate.numerator, rate.denominator)


def pixel_format(stream: av.VideoStream) -> str:
    """What the frames are read as: grey or RGB, in 8 or 16 bits."""
    stored = stream.cctx.format
    deep = stored is not None and stored.components[0].bits > 8
    if stored is not None and stored.name.startswith("gray"):
        return "gray16le" if deep else "gray"
    return "rgb48le" if deep else "rgb24"


def video_frames(path: Path, unbiased: bool = False) -> Iterator[Timed]:
    """Upright frames. A file that ends before its header says so is refused once its last frame is read."""
    with open_video(path) as container:
        stream = container.streams.video[0]
        stream.cctx.thread_type = "AUTO"
        period, wanted = 1 / frame_rate(stream), pixel_format(stream)
        tick = stream.time_base or period
        start, end, longest, packets, mirrored = None, Fraction(0), period, 0, False

        def decoded() -> Iterator[av.VideoFrame]:
            nonlocal packets
            for packet in container.demux(stream):
                packets += packet.size > 0
                if packet.is_corrupt:
                    raise Refusal(
                        f"{path} is cut off or damaged at frame {packets:,}. Copy or export it again."
                    )
                yield from stream.decode(packet)

        for frame, ticks in _stamped(decoded()):
            stamp = end if ticks is None else ticks * tick
            longest = max(longest, stamp - end)
            mirrored = _is_mirrored(frame) if start is None else mirrored
            start = stamp if start is None or stamp > start else end
            end = start + (frame.duration * tick or period)
            levels: Array = frame.to_ndarray(format=wanted, interpolation=UNBIASED if unbiased else None)
            levels = levels[::-1] if mirrored else levels
            levels = np.ascontiguousarray(np.rot90(levels, round(frame.rotation / 90)))
            yield Timed(levels.astype(np.float32) / np.iinfo(levels.dtype).max, start, end)
        # Trimmed files and files with skipped frames also hold fewer than they count, but last their time.
        promised = _promised_end(stream)
        if (packets < stream.frames or not stream.frames) and promised - end > (
            0.9 if stream.frames else 3
        ) * longest:
            raise Refusal(
                f"{path} is cut off: it ends after {packets:,} frames at {float(end):.2f} s, and its header "
                f"promises {promised:.2f} s. Copy or export it again."
            )


def _is_mirrored(frame: av.VideoFrame) -> bool:
    """Whether players flip it. `rotation` says only where its rows point, so the flip is of their order."""
    stored = frame.side_data.get("DISPLAYMATRIX")
    if stored is None:
        return False
    return bool(np.linalg.det(np.frombuffer(bytes(stored), np.int32).reshape(3, 3)) < 0)


def _stamped(frames: Iterator[av.VideoFrame]) -> Iterator[tuple[av.VideoFrame, int | None]]:
    """Each frame with its time. AVI, and what was copied from it, stamps frames in the order of decoding."""
    waiting: deque[av.VideoFrame] = deque()
    stamps: list[int] = []
    for frame in chain(frames, [None]):
        if frame is not None:
            waiting.append(frame)
            if frame.pts is not None:
                heappush(stamps, frame.pts)
        while len(waiting) > (0 if frame is None else _REORDERING):
            oldest = waiting.popleft()
            yield oldest, None if oldest.pts is None else heappop(stamps)


def _promised_end(stream: av.VideoStream) -> float:
    if stream.frames and stream.duration and stream.time_base:
        counted = stream.frames * stream.time_base if stream.container.format.name == "avi" else 0
        return float(max(((stream.start_time or 0) + stream.duration) * stream.time_base, counted))
    try:
        hours, minutes, seconds = map(float, stream.metadata.get("DURATION", "").split(":"))  # Matroska's
    except ValueError:
        return 0.0
    return 3600 * hours + 60 * minutes + seconds
