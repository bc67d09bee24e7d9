"""NumPy's .npy and .npz files, read without pickles and without trusting their sizes."""

import math
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from mtviewer.arrays import Array
from mtviewer.errors import Cancelled, Refusal
from mtviewer.files.atomic import atomic_file
from mtviewer.files.folders import file_size, reading
from mtviewer.files.limits import require_memory
from mtviewer.rows import LazyRows, Rows


class ArrayHeader(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def size(self) -> int:
        """In bytes."""
        return math.prod(self.shape) * self.dtype.itemsize


def array_headers(path: str | Path) -> dict[str, ArrayHeader]:
    """Each array's shape and type, without its data. The array of a .npy file is named after the file."""
    return _each_member(Path(path), _header)


def read_arrays(path: str | Path, names: Collection[str] | None = None) -> dict[str, Array]:
    """The named arrays, or all of them."""
    headers = {name: header for name, header in array_headers(path).items() if names is None or name in names}
    for name, header in headers.items():
        if header.dtype.hasobject:
            raise Refusal(
                f"{path} holds '{name}' as Python objects, which cannot be read without running code from "
                "the file. Save it as plain numbers or text: numpy.stack(items) or array.astype(str)."
            )
    require_memory(sum(header.size for header in headers.values()), f"Reading {path}")
    return _each_member(Path(path), _array, headers)


def write_arrays(path: str | Path, arrays: Mapping[str, Rows]) -> None:
    """Write a .npz file. Any name is allowed, and equal arrays give equal files."""
    with atomic_file(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                if isinstance(array, LazyRows):
                    _write_rows(member, array)
                else:
                    npy.write_array(member, np.asarray(array), allow_pickle=False)


def _write_rows(stream: IO[bytes], rows: LazyRows) -> None:
    npy.write_array_header_1_0(stream, {"descr": rows.dtype.str, "fortran_order": False, "shape": rows.shape})
    for row in rows:
        stream.write(row.tobytes())


def write_array(path: str | Path, array: Array) -> None:
    """Write a .npy file."""
    with atomic_file(path) as stream:
        np.save(stream, array, allow_pickle=False)


def _each_member[Result](
    path: Path, read: Callable[[IO[bytes], int], Result], names: Collection[str] | None = None
) -> dict[str, Result]:
    size = file_size(path)
    with reading(path), path.open("rb") as stream:
        is_single = stream.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX
        stream.seek(0)
        with damaged_if_failing(path):
            if is_single:
                return {path.stem: read(stream, size)} if names is None or path.stem in names else {}
            results = {}
            with zipfile.ZipFile(stream) as archive:
                for entry in archive.infolist():
                    name = entry.filename.removesuffix(".npy")
                    with archive.open(entry) as member:  # opening checks the name against its second copy
                        if name != entry.filename and (names is None or name in names):
                            results[name] = read(member, entry.file_size)
            return results


@contextmanager
def damaged_if_failing(path: Path) -> Iterator[None]:
    try:
        yield
    except Refusal, Cancelled, MemoryError:
        raise
    except Exception as error:  # zipfile, zlib and numpy raise a dozen kinds between them
        raise Refusal(f"{path} is cut off, damaged or not a NumPy file. Copy or save it again.") from error


def read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    """The shape, whether it is stored column by column, and the type. The stream is left at the data."""
    read = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    return read(stream)


def _header(stream: IO[bytes], size: int) -> ArrayHeader:
    shape, _, dtype = read_header(stream)
    header = ArrayHeader(shape, dtype)
    if min(shape, default=0) < 0 or not (dtype.hasobject or header.size == size - stream.tell()):
        raise ValueError("the header does not match the size")
    return header


def _array(stream: IO[bytes], _size: int) -> Array:
    array = npy.read_array(stream, allow_pickle=False)
    return array.astype(array.dtype.newbyteorder("="), copy=False)
