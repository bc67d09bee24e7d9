"""Tells frames from other data, without loading the libraries that read them."""

from pathlib import Path

from mtviewer.errors import Refusal
from mtviewer.files.folders import list_files
from mtviewer.files.numpy_files import array_headers
from mtviewer.files.pictures import IMAGE_SUFFIXES

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg"),
    *(".mts", ".m2ts", ".ts", ".wmv", ".flv", ".ogv", ".3gp", ".y4m"),
}


def frame_files(folder: Path) -> list[Path]:
    """A folder's pictures, or else its videos."""
    return list_files(folder, IMAGE_SUFFIXES) or list_files(folder, VIDEO_SUFFIXES)


def holds_frames(path: Path) -> bool:
    """A folder of pictures counts unless a table labels them."""
    try:
        if path.is_dir():
            if not frame_files(path):
                return False
            from mtviewer.files.labels import LabelChoice

            return not LabelChoice().file_for(path)
        if path.suffix.lower() == ".npz":
            return "frames" in array_headers(path)
    except Refusal:
        return False
    return path.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES
