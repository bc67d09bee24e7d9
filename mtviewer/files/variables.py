"""The named arrays of a NumPy or MATLAB file, each read only when it is asked for."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.folders import file_size
from mtviewer.files.limits import require_memory
from mtviewer.files.numpy_files import ArrayHeader, array_headers, read_arrays

ARRAY_SUFFIXES = {".npy", ".npz", ".mat"}


class Variables:
    """A struct's field is named "struct.field", and a cell array of equal matrices is their stack."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._loaded = _read_matlab(path) if path.suffix.lower() == ".mat" else None
        if self._loaded is None:
            self.headers = array_headers(path)
        else:
            self.headers = {
                name: ArrayHeader(array.shape, array.dtype) for name, array in self._loaded.items()
            }

    def __getitem__(self, name: str) -> Array:
        return (self._loaded or read_arrays(self.path, [name]))[name]

    def find(self, *names: str) -> str | None:
        """The first of these names that is there, in any letter case, by itself or as a struct's field."""
        for wanted in map(str.casefold, names):
            for name in self.headers:
                if wanted in (name.casefold(), name.casefold().rpartition(".")[2]):
                    return name
        return None


def _read_matlab(path: Path) -> dict[str, Array]:
    import pymatreader

    file_size(path)
    try:
        require_memory(16 * _matlab_numbers(path), f"Reading {path}")
        return dict(_flattened("", pymatreader.read_mat(path)))
    except Refusal, MemoryError:
        raise
    except Exception as error:  # scipy, h5py and zlib raise many kinds between them
        raise Refusal(f"{path} is cut off, damaged or not a MATLAB file. Copy or save it again.") from error


def _matlab_numbers(path: Path) -> int:
    import h5py
    from scipy.io import whosmat

    if not h5py.is_hdf5(path):
        return sum(math.prod(shape) for _, shape, _ in whosmat(path))
    sizes: list[int] = []
    with h5py.File(path) as file:
        file.visititems(lambda _, item: sizes.append(getattr(item, "size", 0)))
    return sum(sizes)


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            if not key.startswith("__"):
                yield from _flattened(f"{name}.{key}" if name else key, inner)
        return
    try:
        array = np.asarray(value)
    except ValueError:  # cells of unequal sizes
        return
    if not array.dtype.hasobject:
        yield name, array
