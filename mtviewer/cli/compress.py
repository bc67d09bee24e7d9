"""`mtviewer compress` and `mtviewer decompress`."""

from pathlib import Path

from mtviewer.cli.terminal import terminal_progress


def compress(source: Path, output: Path, /, *, spacing: int = 2, crf: int = 30) -> None:
    """Store a clip as key frames, a learned model and coefficients. Its sound is not kept.

    Parameters
    ----------
    source
        A video, a GIF, a multi-page TIFF or a folder of pictures.
    output
        The file to write, ending in .npz.
    spacing
        One frame in this many is a key frame.
    crf
        x264's quality scale, from 0 (largest) to 51 (smallest).
    """
    from mtviewer.studies.images.compression import compress_file
    from mtviewer.studies.images.conversion import lost_sound

    with terminal_progress() as progress:
        clip = compress_file(source, output, spacing, crf, progress)
    print(f"Saved {output}: {clip.count:,} frames in {output.stat().st_size:,} bytes.")
    if remark := lost_sound(source, output):
        print(remark)


def decompress(source: Path, output: Path, /) -> None:
    """Turn a compressed clip back into frames.

    Parameters
    ----------
    source
        A file from `mtviewer compress`.
    output
        A .mp4, .mov, .mkv or .gif file, or a new folder (no suffix) for lossless PNG frames.
    """
    from mtviewer.studies.images.compression import decompress_file

    with terminal_progress() as progress:
        count = decompress_file(source, output, progress)
    print(f"Saved {output}: {count:,} frames.")
