"""Compression by key frames and tangent coefficients, and what it achieves beside plain x264."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path

import numpy as np

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.archive import archive_kind
from mtviewer.files.compressed import (
    KIND,
    Compressed,
    as_stored,
    decode_keys,
    encode_keys,
    is_key,
    read_compressed,
    write_compressed,
)
from mtviewer.files.frame_writers import check_output, write_frames
from mtviewer.files.frames import Clip, open_clip
from mtviewer.files.limits import require_memory
from mtviewer.files.video import evenly
from mtviewer.lsml.images.coding import apply_residual, encode_residual
from mtviewer.lsml.images.interpolation import MOST_FACTOR, interpolate_frames, learn_model, window_length
from mtviewer.lsml.images.planes import as_bytes
from mtviewer.lsml.images.quality import psnr
from mtviewer.progress import SILENT, Progress
from mtviewer.studies.images.conversion import window_bytes

CODERS = ("LSML", "Key frames, cross-faded", "x264")
DEFAULT_CRF, MOST_CRF = 30, 51
CURVE = (22, 30, 38, 46)
_STEP_AT_CRF_0 = 2.5  # grey levels; like x264's own, the step doubles every six


@dataclass(frozen=True, eq=False)
class Outcome:
    """The size of a file that was written, and the mean luma PSNR of what was read back from it."""

    coder: str
    crf: int
    size: int
    psnr: float
    clip: Compressed
    frames: Array


class _Streamed:
    """A clip's frames, read anew for each pass. A first pass counts them, and sees whether all are grey."""

    def __init__(self, clip: Clip, progress: Progress) -> None:
        self._clip, self._progress = clip, progress
        count, is_grey = 0, True
        progress.stage(f"Reading {clip.path.name}", clip.count)
        for frame in clip:
            count += 1
            is_grey = is_grey and (frame.pixels.ndim == 2 or (frame.pixels == frame.pixels[..., :1]).all())
            progress.advance()
        self.shape = (count, *(clip.shape[:2] if is_grey else clip.shape))

    def __iter__(self) -> Iterator[Array]:
        for frame in self._clip:
            self._progress.check()
            yield frame.pixels[..., 0] if frame.pixels.ndim == len(self.shape) else frame.pixels


def _check_settings(spacing: int, crf: int) -> None:
    if not 1 <= spacing <= MOST_FACTOR:
        raise Refusal(f"The spacing of key frames must be from 1 to {MOST_FACTOR}, not {spacing}.")
    if not 0 <= crf <= MOST_CRF:
        raise Refusal(f"The CRF must be from 0 to {MOST_CRF}, not {crf}.")


def _keys_only(frames: Array | _Streamed, rate: Fraction, spacing: int, crf: int) -> Compressed:
    count, shape = frames.shape[0], frames.shape[1:]
    keys = (frame for index, frame in enumerate(frames) if is_key(index, count, spacing))
    return Compressed(shape, count, rate, spacing, encode_keys(keys, shape, rate / spacing, crf))


def _with_coefficients(
    frames: Array | _Streamed, keys: Compressed, crf: int, progress: Progress
) -> Compressed:
    """Predict as the decoder will, and keep the coefficients that mend each prediction."""
    if keys.spacing == 1 or keys.spans == 0:
        return keys
    window = window_length(keys.shape[0] * keys.shape[1])
    model = as_stored(learn_model(list(islice(decode_keys(keys.keys, keys.shape), window + 1)), progress))
    clip = replace(keys, model=model, step=round(_STEP_AT_CRF_0 * 2 ** (crf / 6), 2))
    coefficients = [
        encode_residual(predicted, truth, model.filters, clip.step)
        for index, (predicted, truth) in enumerate(zip(_predicted(clip, progress), frames, strict=True))
        if not is_key(index, clip.count, clip.spacing)
    ]
    return replace(clip, coefficients=np.array(coefficients))


def _predicted(clip: Compressed, progress: Progress) -> Iterator[Array]:
    keys = decode_keys(clip.keys, clip.shape)
    spaced = islice(keys, clip.spans + 1)
    filled = interpolate_frames(
        spaced, clip.spacing, "best" if clip.model else "cross-fade", clip.model, progress
    )
    count = 0
    for frame in islice(chain(filled, keys), clip.count):
        count += 1
        progress.advance()
        yield frame
    if count < clip.count:
        raise Refusal("Some of its key frames are missing.")


def decode(clip: Compressed, progress: Progress = SILENT) -> Iterator[Array]:
    coefficients = iter(() if clip.coefficients is None else clip.coefficients)
    for index, frame in enumerate(_predicted(clip, progress)):
        if clip.model and not is_key(index, clip.count, clip.spacing):
            frame = apply_residual(frame, next(coefficients), clip.model.filters, clip.step)
        yield frame


def measure(
    frames: Array, rate: Fraction, spacing: int, crf: int, progress: Progress = SILENT
) -> list[Outcome]:
    """Each of `CODERS` through a real file, all in the same container. Progress advances by four clips."""
    _check_settings(spacing, crf)
    keys = _keys_only(frames, rate, spacing, crf)
    clips = _with_coefficients(frames, keys, crf, progress), keys, _keys_only(frames, rate, 1, crf)
    outcomes = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "clip.npz"
        for coder, clip in zip(CODERS, clips, strict=True):
            write_compressed(path, clip)
            decoded = np.array([as_bytes(frame) for frame in decode(read_compressed(path), progress)])
            quality = np.mean([psnr(*pair) for pair in zip(decoded, frames, strict=True)])
            outcomes.append(Outcome(coder, crf, path.stat().st_size, float(quality), clip, decoded))
    return outcomes


def gain_at_equal_size(ours: Outcome, outcomes: Sequence[Outcome], coder: str) -> float | None:
    """In dB over another coder's curve, or None where that curve does not reach."""
    curve = sorted((np.log(other.size), other.psnr) for other in outcomes if other.coder == coder)
    sizes, qualities = zip(*curve, strict=True)
    if not sizes[0] <= np.log(ours.size) <= sizes[-1]:
        return None
    return ours.psnr - float(np.interp(np.log(ours.size), sizes, qualities))


def verdict(ours: Outcome, outcomes: Sequence[Outcome]) -> str:
    gains = {"x264": CODERS[2], "cross-faded key frames": CODERS[1]}
    parts = [
        f"{abs(gain):.1f} dB {'above' if gain > 0 else 'below'} {name}"
        for name, coder in gains.items()
        if (gain := gain_at_equal_size(ours, outcomes, coder)) is not None
    ]
    return f"LSML stores the clip in {ours.size:,} bytes at {ours.psnr:.1f} dB" + (
        f": at that size, {' and '.join(parts)}." if parts else "."
    )


def compress_file(
    source: str | Path,
    output: str | Path,
    spacing: int = 2,
    crf: int = DEFAULT_CRF,
    progress: Progress = SILENT,
) -> Compressed:
    """Write a .npz that `decompress_file` reads. The clip may have any length. Its sound is not kept."""
    output = Path(output)
    _check_settings(spacing, crf)
    if output.suffix.lower() != ".npz":
        raise Refusal(f"{output} cannot be written: a compressed clip's name ends in .npz.")
    if output.exists() and archive_kind(output) != KIND:
        raise Refusal(
            f"{output} exists and is not a compressed clip, so it is not overwritten. Choose another name."
        )
    clip = open_clip(source, unbiased=True)
    require_memory(window_bytes(clip, spacing), f"Compressing {source}")
    frames = _Streamed(clip, progress)
    progress.stage("Compressing", frames.shape[0])
    compressed = _with_coefficients(frames, _keys_only(frames, clip.rate, spacing, crf), crf, progress)
    write_compressed(output, compressed)
    return compressed


def decompress_file(source: str | Path, output: str | Path, progress: Progress = SILENT) -> int:
    """Write a video, or a folder of PNG files if `output` has no suffix, and return the number of frames."""
    source, output = Path(source), Path(output)
    check_output(output, source)
    clip = read_compressed(source)
    progress.stage(f"Decoding {source.name}", clip.count)

    def frames() -> Iterator[Array]:
        try:
            yield from decode(clip, progress)
        except Refusal as refusal:
            raise Refusal(f"{source} is damaged. {refusal}") from None

    return write_frames(output, evenly(frames(), clip.rate), clip.rate)
