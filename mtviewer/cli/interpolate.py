"""`mtviewer interpolate`: more frames for a video."""

from pathlib import Path
from typing import Literal

from mtviewer.cli.terminal import terminal_progress


def interpolate(
    source: Path,
    output: Path,
    /,
    *,
    factor: int = 2,
    method: Literal["best", "fast", "single", "cross-fade"] = "best",
) -> None:
    """Raise a clip's frame rate. n frames become (n − 1)·FACTOR + 1.

    Parameters
    ----------
    source
        A video, a GIF, a multi-page TIFF or a folder of pictures.
    output
        A .mp4, .mov, .mkv or .gif file, or a new folder (no suffix) for lossless PNG frames.
    factor
        How many times as many frames.
    method
        `fast` solves one field and skips the correction. `single` is one coefficient vector for each pair.
    """
    from mtviewer.studies.images.conversion import interpolate_file, lost_sound

    with terminal_progress() as progress:
        count = interpolate_file(source, output, factor, method, progress)
    print(f"Saved {output}: {count:,} frames.")
    if remark := lost_sound(source, output):
        print(remark)
