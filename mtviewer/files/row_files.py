"""Rows of numbers that stay in a file, and are read a few at a time."""

import math
import os
import shutil
import struct
import tempfile
import threading
import weakref
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from mtviewer import memory, passes
from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.folders import reading
from mtviewer.files.limits import size_text
from mtviewer.files.numpy_files import damaged_if_failing, read_header
from mtviewer.progress import Progress
from mtviewer.rows import LazyRows

_KEPT_SHARE = 1 / 6
_BLOCK_BYTES = 1 << 22
_ZIP_ENTRY = struct.Struct("<26xHH")  # ends with the lengths of the name and extra field that follow it

Stamp = tuple[int, int]


def stays_on_disk(size: int) -> bool:
    """Whether a cohort of this many bytes is too large to keep beside the work on it."""
    return passes.on_cluster() or size > _KEPT_SHARE * memory.spare()


def stamp(path: Path) -> Stamp:
    with reading(path):
        status = path.stat()
    return status.st_size, int(status.st_mtime)


def require_unchanged(path: Path, before: Stamp) -> None:
    if stamp(path) != before:
        raise Refusal(f"{path} has changed since it was checked. Open the cohort again.")


class Spool:
    """Rows in a temporary file that has no name, so that nothing is left of it however the process ends."""

    def __init__(self, row_shape: tuple[int, ...], dtype: np.dtype) -> None:
        self.row_shape, self.dtype = row_shape, dtype
        self.file = tempfile.TemporaryFile(dir=_spool_folder())  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self.file.close)

    @staticmethod
    def has_room(size: int) -> bool:
        """A cluster's workers could not read the file."""
        return not passes.on_cluster() and 2 * size < shutil.disk_usage(_spool_folder()).free

    def write(self, number: int, row: Array) -> None:
        data = row.astype(self.dtype).tobytes()
        with self._lock:
            self.file.seek(number * len(data))
            self.file.write(data)

    def __call__(self, numbers: Array) -> Array:
        with self._lock:
            return _read_rows(self.file, 0, self.row_shape, self.dtype, numbers)


def _spool_folder() -> str:
    # Many Linux systems keep /tmp in memory.
    on_disk = "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK)
    return "/var/tmp" if on_disk else tempfile.gettempdir()


@dataclass(frozen=True)
class _Member:
    """An array that lies uncompressed in a .npz file, from the byte `start`."""

    path: Path
    checked: Stamp
    start: int
    row_shape: tuple[int, ...]
    dtype: np.dtype

    def __call__(self, numbers: Array) -> Array:
        require_unchanged(self.path, self.checked)
        with reading(self.path), self.path.open("rb") as stream:
            return _read_rows(stream, self.start, self.row_shape, self.dtype, numbers)


def lazy_member(path: Path, name: str, progress: Progress) -> LazyRows | None:
    """An array of a .npz file, after one reading that checks it. None if it is not stored row by row."""
    checked = stamp(path)
    with damaged_if_failing(path), zipfile.ZipFile(path) as archive, archive.open(f"{name}.npy") as member:
        (count, *rest), by_column, dtype = read_header(member)
        if by_column:
            return None
        entry, start, row_shape = archive.getinfo(member.name), member.tell(), tuple(rest)
        spool = (
            None if entry.compress_type == zipfile.ZIP_STORED else _spool_for(path, entry, row_shape, dtype)
        )
        progress.stage(f"Reading {path.name}", entry.file_size - start)
        while block := member.read(_BLOCK_BYTES):  # at the end, zipfile compares the checksum
            if spool:
                spool.file.write(block)
            progress.advance(len(block))
        with path.open("rb") as stream:
            stream.seek(entry.header_offset)
            start += sum(_ZIP_ENTRY.unpack(stream.read(_ZIP_ENTRY.size))) + stream.tell()
    return LazyRows.of(spool or _Member(path.absolute(), checked, start, row_shape, dtype), count)


def _spool_for(path: Path, entry: zipfile.ZipInfo, row_shape: tuple[int, ...], dtype: np.dtype) -> Spool:
    if passes.on_cluster():
        raise Refusal(
            f"{path} is compressed, so workers cannot read their own parts of it. "
            "Save it uncompressed first, as `mtviewer inspect PATH --save FILE.npz` does."
        )
    if not Spool.has_room(entry.file_size):
        raise Refusal(
            f"{path} unpacks to {size_text(entry.file_size)}, which is too much for the memory and for "
            f"{_spool_folder()}. Set TMPDIR to a folder with twice that much room."
        )
    return Spool(row_shape, dtype)


def _read_rows(
    stream: IO[bytes], start: int, row_shape: tuple[int, ...], dtype: np.dtype, numbers: Array
) -> Array:
    rows = np.empty((len(numbers), *row_shape), dtype)
    size = math.prod(row_shape) * dtype.itemsize
    for row, number in zip(rows, numbers.tolist(), strict=True):
        stream.seek(start + number * size)
        row[:] = np.frombuffer(stream.read(size), dtype).reshape(row_shape)
    return rows
