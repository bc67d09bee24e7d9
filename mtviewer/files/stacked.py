"""A whole cohort as one .npz file: `vertices`, `faces`, `names`, and covariates."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.archive import archive_kind
from mtviewer.files.limits import MOST_SUBJECTS, MOST_TRIANGLES, MOST_VERTICES, require_at_most
from mtviewer.files.meshes.parsing import Unreadable, triangulate
from mtviewer.files.numpy_files import array_headers, read_arrays, write_arrays
from mtviewer.files.row_files import lazy_member, stays_on_disk
from mtviewer.progress import SILENT, Progress
from mtviewer.rows import Rows, mapped
from mtviewer.shapes.cohort import Cohort
from mtviewer.shapes.wording import listed

_RESERVED = ("vertices", "faces", "names")


def write_cohort(path: str | Path, cohort: Cohort) -> None:
    arrays = {"vertices": cohort.vertices, "faces": cohort.faces, "names": np.array(cohort.names, dtype=str)}
    for name, values in cohort.covariates.items():
        arrays[f"{name} (covariate)" if name.lower() in _RESERVED else name] = values
    write_arrays(path, arrays)


def read_stacked(path: Path, progress: Progress = SILENT) -> Cohort:
    headers = array_headers(path)
    keys = {name.lower(): name for name in headers if name.lower() in _RESERVED}
    if "vertices" not in keys or "faces" not in keys:
        kind = archive_kind(path)
        holds = f"is an mtviewer {kind} file" if kind else f"holds {listed(list(headers), 8) or 'nothing'}"
        raise Refusal(f"{path} {holds}. A cohort needs the arrays `vertices` (N, V, 3) and `faces` (T, 3).")
    shape = _checked_shape(path, headers[keys["vertices"]].shape, headers[keys["faces"]].shape)
    columns = [
        name
        for name, header in headers.items()
        if name.lower() not in _RESERVED and header.shape in (shape[:1], (shape[0], 1))
    ]
    key, lazy = keys["vertices"], None
    if shape[0] > 1 and headers[key].dtype.kind in "fiu" and stays_on_disk(headers[key].size):
        lazy = lazy_member(path, key, progress)
    arrays = read_arrays(path, [name for name in (*keys.values(), *columns) if name != key or lazy is None])
    vertices, names = arrays[key] if lazy is None else lazy, arrays.get(keys.get("names", ""))
    covariates = {name: arrays[name] for name in columns}
    return stacked_cohort(str(path), vertices, arrays[keys["faces"]], names, covariates)


def stacked_cohort(
    label: str, vertices: Rows, faces: Array, names: Array | None, covariates: Mapping[str, Array]
) -> Cohort:
    """The cohort of arrays that nobody has checked yet."""
    shape = _checked_shape(label, vertices.shape, faces.shape)
    if vertices.dtype.kind not in "fiu" or faces.dtype.kind not in "fiu":
        raise Refusal(f"{label}: `vertices` and `faces` must hold real numbers.")
    for name, values in covariates.items():
        if values.size != shape[0]:
            raise Refusal(f"{label} has {values.size:,} values of {name} for {shape[0]:,} subjects.")
    if isinstance(vertices, np.ndarray):
        vertices = vertices.reshape(shape)
    narrow = vertices.dtype.kind == "f" and vertices.dtype.itemsize <= 4
    return Cohort(
        mapped(partial(np.ascontiguousarray, dtype=np.float32 if narrow else np.float64), vertices),
        _triangles(label, faces, shape[1]),
        _names(label, names, shape[0]),
        {name: _covariate(values.ravel()) for name, values in covariates.items()},
        label,
    )


def _checked_shape(path: str | Path, shape: tuple[int, ...], face_shape: tuple[int, ...]) -> tuple[int, ...]:
    shape = (1, *shape) if len(shape) == 2 else shape
    if len(shape) != 3 or shape[2] != 3 or 0 in shape:
        raise Refusal(f"{path}: `vertices` has the shape {shape}, and (subjects, vertices, 3) is needed.")
    if len(face_shape) != 2 or face_shape[1] not in (3, 4) or 0 in face_shape:
        raise Refusal(f"{path}: `faces` has the shape {face_shape}, and (triangles, 3) is needed.")
    require_at_most(shape[0], MOST_SUBJECTS, "subjects", path)
    require_at_most(shape[1], MOST_VERTICES, "vertices", path)
    require_at_most(face_shape[0], MOST_TRIANGLES, "triangles", path)
    return shape


def _triangles(path: str, faces: Array, vertex_count: int) -> Array:
    if faces.shape[1] == 4 and np.all(faces[:, 0] == 3):  # as PyVista keeps them
        faces = faces[:, 1:]
    if faces.min() == 1 and faces.max() == vertex_count:  # as MATLAB and R count
        faces = faces - 1
    try:
        with np.errstate(invalid="ignore"):
            return triangulate(faces.ravel(), np.full(len(faces), faces.shape[1]), vertex_count)
    except Unreadable as error:
        raise Refusal(f"{path}: `faces` must hold whole numbers from 0 to {vertex_count - 1:,}.") from error


def _names(path: str, names: Array | None, count: int) -> tuple[str, ...]:
    if names is None:
        return tuple(str(number) for number in range(count))
    texts = _texts(names.ravel()).tolist()
    if len(texts) != count:
        raise Refusal(f"{path} has {len(texts):,} names for {count:,} subjects.")
    if repeated := [name for name, times in Counter(texts).items() if times > 1]:
        raise Refusal(f"{path} gives several subjects one name: {listed(repeated)}. Names must differ.")
    return tuple(texts)


def _texts(values: Array) -> Array:
    return np.char.decode(values, "utf-8", "replace") if values.dtype.kind == "S" else values.astype(str)


def _covariate(values: Array) -> Array:
    if values.dtype.kind == "f" and values.itemsize < 8:
        return values.astype(str).astype(float)  # widened directly, 24.1 would meet the rule bmi>24.1
    return values.astype(float) if values.dtype.kind in "fiu" else _texts(values)
