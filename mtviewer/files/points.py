"""Points of any dimension, from a table, a NumPy file, a point cloud or a mesh's vertices."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.limits import require_at_most
from mtviewer.files.meshes import MESH_SUFFIXES, read_vertices
from mtviewer.files.numpy_files import array_headers, read_arrays
from mtviewer.files.tables import TABLE_SUFFIXES, Table, read_table
from mtviewer.files.tables.cells import is_number
from mtviewer.shapes.wording import folded, listed

MOST_POINTS = 10_000_000
MOST_COORDINATES = 100_000

_SCAN_SUFFIXES = (".xyz", ".pts", ".asc")
POINT_SUFFIXES = (".npy", ".npz", *sorted(TABLE_SUFFIXES), *_SCAN_SUFFIXES, *MESH_SUFFIXES)

_NAMES = re.compile(r"(.+[ _.-])?id|index|idx|name|row|no\.?|#|point|sample", re.IGNORECASE)
_LABELS = ("label", "class", "group", "target", "category", "colour", "color")
_SCANNED = re.compile(r"n[xyz]|normal.*|[rgb]|red|green|blue|alpha|rgba?|intensity|scalar.*", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class PointSet:
    """`points` is (n, D). `groups` says which manifold each lies on, and `labels` only colours them."""

    points: Array
    names: Array | None = None
    groups: Array | None = None
    labels: Array | None = None
    label_name: str = ""
    notes: Sequence[str] = ()


def read_points(path: str | Path, columns: Sequence[str] = (), groups: str | None = None) -> PointSet:
    """`columns` names a table's coordinates. `groups` names the column or array of manifolds."""
    path = Path(path)
    suffix = path.suffix.lower()
    if path.is_dir() or suffix not in POINT_SUFFIXES:
        raise Refusal(f"{path} is not a file of points. These are read: {', '.join(POINT_SUFFIXES)}.")
    if suffix in TABLE_SUFFIXES or suffix in _SCAN_SUFFIXES:
        found = _from_table(read_table(path), columns, groups)
    elif columns or (groups and suffix != ".npz"):
        raise Refusal(f"{path} has no named columns to choose from.")
    elif suffix in MESH_SUFFIXES:
        found = PointSet(read_vertices(path).astype(np.float64))
    else:
        found = _from_arrays(path, groups)
    _check_size(found.points.shape, path)
    bad = np.flatnonzero(~(np.abs(found.points) < 1e150).all(axis=1))
    if len(bad):
        raise Refusal(
            f"{path} has missing, infinite or overlarge coordinates in point {listed(list(bad + 1), 5)}. "
            "Correct or remove them."
        )
    return found


def may_hold_points(path: Path) -> bool:
    """Judged from the name, and from a NumPy file's headers."""
    if path.suffix.lower() not in (".npy", ".npz"):
        return path.suffix.lower() in POINT_SUFFIXES
    try:
        return all(len(header.shape) <= 2 for header in array_headers(path).values())
    except Refusal:
        return False


def _check_size(shape: tuple[int, ...], path: Path) -> None:
    if 0 in shape:
        raise Refusal(f"{path} holds no points.")
    if shape[0] <= 3 < shape[1] // 3:
        raise Refusal(
            f"{path} has {shape[0]} rows of {shape[1]:,} numbers. Transpose it: each point is a row."
        )
    require_at_most(shape[0], MOST_POINTS, "points", path)
    require_at_most(shape[1], MOST_COORDINATES, "coordinates for each point", path)


def _from_arrays(path: Path, groups: str | None) -> PointSet:
    headers = array_headers(path)
    fitting = [name for name, header in headers.items() if len(header.shape) == 2]
    name = "points" if "points" in fitting else fitting[0] if len(fitting) == 1 else None
    if name is None:
        held = listed([f"'{name}' of shape {header.shape}" for name, header in headers.items()], 5)
        raise Refusal(
            f"{path} holds {held or 'no arrays'}. Save one array with a row for each point, "
            "or name that one 'points'."
        )
    _check_size(headers[name].shape, path)
    if groups and (groups not in headers or headers[groups].shape != headers[name].shape[:1]):
        raise Refusal(f"{path} has no array '{groups}' with one entry for each point.")
    arrays = read_arrays(path, [name, groups or name])
    if arrays[name].dtype.kind not in "fiub":
        raise Refusal(f"{path} holds {arrays[name].dtype.name} values, and real numbers are needed.")
    members = arrays[groups] if groups else None
    return PointSet(arrays[name].astype(np.float64, copy=False), None, members, members, groups or "")


def _from_table(table: Table, columns: Sequence[str], groups: str | None) -> PointSet:
    if table.path.suffix.lower() == ".pts" and "".join(table.cells[0]) == str(len(table) - 1):
        table = table.take(range(1, len(table)))  # scanners begin the file with the number of points
    group = _column(table, groups) if groups else table.find("manifold")
    label = table.find(*_LABELS) if group is None else group
    named = next((column for column, name in enumerate(table.names) if _NAMES.fullmatch(name)), None)
    used = [_column(table, name) for name in columns] or _coordinates(table, group)
    if not used:
        raise Refusal(f"{table.path} has no columns of numbers to use as coordinates.")
    notes = list(table.notes)
    if left := [name for column, name in enumerate(table.names) if column not in used]:
        names = [table.names[column] for column in used]
        notes.append(f"The coordinates are {listed(names, 6)}, without {listed(left, 6)}.")
    return PointSet(
        table.numbers(used),
        None if named is None else table.text(named),
        None if group is None else table.text(group),
        None if label is None else table.values(label),
        "" if label is None else table.names[label],
        notes,
    )


def _coordinates(table: Table, group: int | None) -> list[int]:
    """The numeric columns, but for those that name, label or describe a point."""
    if table.path.suffix.lower() in _SCAN_SUFFIXES and not table.has_header:
        return table.numeric_columns[:3]
    in_space = all(table.find(axis) is not None for axis in "xyz") and table.find("a", "c") is None
    labels = {table.find(name) for name in _LABELS} | {group}
    numeric = set(table.numeric_columns)
    columns = [
        column
        for column in range(len(table.names))
        if (column in numeric or _partly_numeric(table, column))
        and column not in labels
        and not _NAMES.fullmatch(table.names[column])
        and not (in_space and _SCANNED.fullmatch(table.names[column]))
    ]
    axes = {folded(table.names[column]): column for column in columns}
    # In the order z, y, x the points would be mirrored.
    is_named = len(axes) == len(columns) and set(axes) <= set("xyz")
    return [axes[axis] for axis in sorted(axes)] if is_named else columns


def _partly_numeric(table: Table, column: int) -> bool:
    """Such a column is a coordinate with bad cells, to be refused by line rather than left out."""
    sample = table.cells[:: 1 + len(table) // 50, column]
    return 0.1 < sum(map(is_number, sample)) / len(sample) < 1


def _column(table: Table, name: str) -> int:
    column = table.find(name, f"column {name}")
    if column is None:
        raise Refusal(f"{table.path} has no column '{name}'. It has {listed(table.names)}.")
    return column
