"""Writes frames as they come: a video with its source's sound, or a folder of PNG files."""

import secrets
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import batched, chain
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import Colorspace
from PIL import Image

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.atomic import atomic_file, writing
from mtviewer.files.frame_paths import frame_files
from mtviewer.files.video import Timed, open_video
from mtviewer.lsml.images.planes import as_bytes

_CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".gif": "gif"}
WRITTEN_SUFFIXES = tuple(_CONTAINERS)
_UNSTATED, _BT601 = 2, 6  # codes in a video's header
_MATRICES = {1: Colorspace.ITU709, 9: Colorspace.BT2020} | dict.fromkeys(
    (_UNSTATED, _BT601), Colorspace.ITU601
)
_PLAYABLE = ("aac", "mp3", "ac3", "eac3", "alac")


def check_output(path: Path, source: Path) -> None:
    """Refuse, before any work, a name that cannot be written or that would destroy something."""
    inputs = [source, *frame_files(source)] if source.is_dir() else [source]
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise Refusal(f"{path} is the input. Choose another name for the output.")
    if path.is_dir():
        if any(path.iterdir()):
            raise Refusal(f"{path} is a folder that is not empty. Choose a new or an empty one.")
    elif path.suffix.lower() not in (*_CONTAINERS, ""):
        raise Refusal(
            f"{path}: the name must end in {', '.join(_CONTAINERS)}, or have no suffix for PNG frames."
        )
    elif path.exists() and not path.suffix:
        raise Refusal(f"{path} is a file, and PNG frames need a folder. Choose another name.")


def write_frames(
    path: Path, frames: Iterable[Timed], rate: Fraction, deep: bool = False, like: Path | None = None
) -> int:
    """Write and count a video's frames, or PNG files if there is no suffix. `like` lends its sound."""
    if path.suffix and not path.is_dir():
        return write_video(path, frames, rate, like)
    return _write_pictures(path, (frame.pixels for frame in frames), deep)


def _write_pictures(folder: Path, frames: Iterator[Array], deep: bool) -> int:
    def save(numbered: tuple[int, Array]) -> None:
        number, frame = numbered
        levels = np.rint(frame.clip(0, 1) * 65535).astype(np.uint16) if deep else as_bytes(frame)
        content = cv2.imencode(".png", levels if levels.ndim == 2 else levels[..., ::-1])[1]
        (temporary / f"frame{number:06d}.png").write_bytes(content.tobytes())

    count, target = 0, folder.resolve()
    temporary = target.parent / f".mtviewer-{secrets.token_hex(6)}"
    try:
        with writing(folder):
            temporary.mkdir(parents=True)
            for batch in batched(enumerate(frames, 1), 2 * parallel.WORKERS, strict=False):
                count += len(parallel.run(save, batch))
            if target.is_dir():
                target.rmdir()
            temporary.rename(target)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
    return count


def write_video(path: Path, frames: Iterable[Timed], rate: Fraction, like: Path | None = None) -> int:
    """H.264, or a GIF. Each frame keeps its own times, and `rate` is only the usual one."""
    frames, kind = iter(frames), _CONTAINERS[path.suffix.lower()]
    first = next(frames)
    height, width = first.pixels.shape[:2]
    with atomic_file(path) as file, av.open(file, "w", format=kind) as output, ExitStack() as sources:
        rate = rate.limit_denominator(1001)
        tick = Fraction(1, 100 if kind == "gif" else rate.numerator * -(-20_000 // rate.numerator))
        # Without B-frames the last frame is also the last packet, whose length sets the video's.
        options = (
            {}
            if kind == "gif"
            else {"crf": "16", "preset": "veryfast", "bf": "0", "x264-params": "cpu-independent=1"}
        )
        stream = output.add_stream("gif" if kind == "gif" else "h264", rate, options)
        assert isinstance(stream, av.VideoStream)
        codec = stream.cctx
        codec.width, codec.height, codec.time_base, stream.time_base = width, height, tick, tick
        codec.pix_fmt = "pal8" if kind == "gif" else h264_format((height, width))
        codec.colorspace = _BT601
        sound: Iterator[Fraction] = iter(())
        origin = first.start
        if like and kind != "gif":
            _borrow_look(like, codec)
            source = sources.enter_context(open_video(like))
            origin = Fraction(
                max(source.start_time or 0, 0), av.time_base
            )  # a broadcast's clock starts anywhere
            sound = _sound(source, output, origin)
        heard = next(sound, None)
        lengths: dict[int, int] = {}
        count, last = 0, None

        def encode(picture: av.VideoFrame | None) -> None:
            for packet in stream.encode(picture):
                packet.duration = lengths.pop(packet.pts or 0, 1)
                output.mux(packet)

        for frame in chain([first], frames):
            stamp = round((frame.start - origin) / tick)
            if kind == "gif" and last is not None and stamp < last + 2:
                continue  # players slow down a GIF of more than 50 frames a second
            end = round((frame.end - origin) / tick)
            picture = video_frame(frame.pixels, codec)
            last = stamp if last is None else max(stamp, last + 1)
            picture.pts, picture.time_base, lengths[last] = last, tick, max(end - last, 1)
            encode(picture)
            while heard is not None and heard < frame.end:
                heard = next(sound, None)
            count += 1
        encode(None)
        deque(sound, maxlen=0)
    return count


def h264_format(shape: tuple[int, ...]) -> str:
    """Halved chroma, which every player knows, needs even sides."""
    return "yuv444p" if shape[0] % 2 or shape[1] % 2 else "yuv420p"


def video_frame(pixels: Array, codec: av.VideoCodecContext) -> av.VideoFrame:
    levels = pixels if pixels.dtype == np.uint8 else as_bytes(pixels)
    rgb = np.ascontiguousarray(levels if levels.ndim == 3 else np.dstack([levels] * 3))
    if codec.pix_fmt == "pal8":
        indexed = Image.fromarray(rgb).quantize(method=Image.Quantize.MAXCOVERAGE)  # keeps rare colours
        colours = np.reshape(indexed.getpalette() or [], (-1, 3))
        palette = np.full((256, 4), 255, np.uint8)
        palette[: len(colours), 1:] = colours
        return av.VideoFrame.from_ndarray((np.asarray(indexed), palette), format="pal8")
    matrix = _MATRICES.get(codec.colorspace, Colorspace.ITU601)
    return av.VideoFrame.from_ndarray(rgb, format="rgb24").reformat(
        format=codec.pix_fmt, dst_colorspace=matrix
    )


def _borrow_look(like: Path, codec: av.VideoCodecContext) -> None:
    """The source's colour description and the shape of its pixels."""
    with open_video(like) as source:
        stream = source.streams.video[0]
        frame = next(source.decode(stream))
        theirs, aspect = stream.cctx, stream.sample_aspect_ratio
        codec.colorspace = theirs.colorspace if theirs.colorspace in _MATRICES else _BT601
        codec.color_primaries, codec.color_trc = theirs.color_primaries, theirs.color_trc
        if aspect:
            codec.sample_aspect_ratio = 1 / aspect if round(frame.rotation / 90) % 2 else aspect


def _sound(source: InputContainer, output: OutputContainer, origin: Fraction) -> Iterator[Fraction]:
    """Copy the sound packet by packet, yielding the time reached. What players may not know becomes AAC."""
    tracks = [track for track in source.streams.audio if track.cctx]
    copies = {
        track.index: output.add_stream_from_template(track)
        for track in tracks
        if track.cctx.codec.canonical_name in _PLAYABLE
    }
    encoders = {
        track.index: output.add_stream(
            "aac", 48_000, layout=f"{track.cctx.channels}c", bit_rate=96_000 * track.cctx.channels
        )
        for track in tracks
        if track.index not in copies
    }
    for packet in source.demux(*tracks) if tracks else ():
        index, time = packet.stream_index, (packet.pts or 0) * packet.time_base
        if packet.pts is not None and packet.dts is not None and packet.time_base:
            shift = round(origin / packet.time_base)
            packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
        if index in encoders:
            for samples in packet.decode():
                assert isinstance(samples, av.AudioFrame)
                output.mux(encoders[index].encode(samples))
        elif packet.size:
            packet.stream = copies[index]
            output.mux(packet)
        yield time
    for encoder in encoders.values():
        output.mux(encoder.encode(None))
