"""Finds the labels of matrices or pictures, and joins them by id or by order."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mtviewer.arrays import Array
from mtviewer.descriptors.samples import label_numbers, label_text
from mtviewer.errors import Refusal
from mtviewer.files.covariates import join_covariates
from mtviewer.files.folders import list_files
from mtviewer.files.tables import TABLE_SUFFIXES, Table, read_table
from mtviewer.files.tables.cells import readings
from mtviewer.files.variables import ARRAY_SUFFIXES, Variables
from mtviewer.shapes.wording import counted, folded, listed

LABEL_NAMES = ("label", "labels", "class", "classes", "y", "target", "targets", "condition", "category")
ID_NAMES = ("id", "ids", "name", "names", "file", "filename", "path", "image", "trial", "sample", "index")
_FLAGS = {"true": 1, "false": 0}
_DUMMY = re.compile(rf"^({'|'.join(LABEL_NAMES)})_", re.IGNORECASE)  # as pandas names one-hot columns

Labelled = tuple[Array, tuple[str, ...]]
"""Labels as text, and notes on what did not match."""


@dataclass(frozen=True)
class LabelChoice:
    """The `file` and the `column` (or variable) that hold the labels, where the user names them.

    `taken` is the label file of the other domain, which is never picked up unasked.
    """

    file: Path | None = None
    column: str | None = None
    taken: Path | None = None

    def file_for(self, path: Path) -> Path | None:
        """The chosen file, or else NAME_labels or labels, beside a file or inside a folder."""
        if self.file:
            return self.file
        near = list_files(path if path.is_dir() else path.parent, {*TABLE_SUFFIXES, ".npy"})
        others = [other.resolve() for other in (path, self.taken) if other]
        for stem in (f"{path.stem}_labels".casefold(), "labels"):
            for file in near:
                if file.stem.casefold() == stem and file.resolve() not in others:
                    return file
        return None


def labels_from_file(path: Path, column: str | None, count: int, ids: Array | None) -> Labelled:
    """The labels of `count` samples. They are joined by id if both sides have ids, and by order if not."""
    if path.suffix.lower() in ARRAY_SUFFIXES:
        variables = Variables(path)
        name = next(iter(variables.headers)) if len(variables.headers) == 1 else None
        if name := name or variables.find(*([column] if column else LABEL_NAMES)):
            return labels_from_array(variables[name], count, path), ()
        raise Refusal(f"{path} holds {listed(list(variables.headers))}. Name the labels with --label-column.")
    table = read_table(path)
    if not column and (collapsed := _without_one_hot(table)):
        table = collapsed
        if len(table.names) == 1:
            return labels_from_array(label_text(table.values(0)), count, path), table.notes
    if len(table.names) == 1:
        return _single_column(table, count), table.notes
    place = _label_column(table, column)
    if ids is None:
        return _by_number(table, place, count), table.notes
    joined = join_covariates(
        _with_relative_paths(table, set(ids.tolist())), ids.tolist(), [Path(name) for name in ids.tolist()]
    )
    if table.names[place] not in joined.covariates:
        raise Refusal(f"{path}: '{table.names[place]}' holds the ids. Name the labels with --label-column.")
    return label_text(joined.covariates[table.names[place]]), joined.notes


def labels_from_array(values: Array, count: int, path: Path) -> Array:
    if values.ndim == 2 and values.dtype.kind in "fiub":
        flags = values if len(values) == count else values.T  # MATLAB has a column for each sample
        values = flags.argmax(axis=1) if _is_one_hot(flags) else values
    if values.size != max(values.shape, default=1):
        raise Refusal(f"{path} has labels of shape {values.shape}, and one label for each sample is needed.")
    if values.size != count:
        raise Refusal(f"{path} has {counted(values.size, 'label')} for {counted(count, 'sample')}.")
    return label_text(values.ravel())


def _is_one_hot(flags: Array) -> bool:
    return flags.shape[1] > 1 and bool(np.isin(flags, (0, 1)).all() and (flags.sum(axis=1) == 1).all())


def _without_one_hot(table: Table) -> Table | None:
    """The table with one column of labels for its one-hot columns, if it has nothing else but ids."""
    flags = {}
    for place, cells in enumerate(table.cells.T):
        meaning = {cell: _FLAGS.get(folded(cell), readings(cell)[0]) for cell in set(cells)}
        if set(meaning.values()) <= {0, 1}:
            flags[place] = [meaning[cell] for cell in cells]
    ids = [place for place in range(len(table.names)) if place not in flags]
    if (
        not flags
        or not _is_one_hot(hot := np.transpose(list(flags.values())))
        or table.find(*LABEL_NAMES) in ids
        or any(len(set(table.cells[:, place])) < len(table) for place in ids)
    ):
        return None
    classes = [_DUMMY.sub("", table.header[place]) or str(number) for number, place in enumerate(flags)]
    return replace(
        table,
        header=(*(table.header[place] for place in ids), "label" if table.has_header else ""),
        cells=np.column_stack([table.cells[:, ids], np.array(classes, object)[hot.argmax(axis=1)]]),
        notes=(*table.notes, f"One-hot columns were read as the classes {listed(classes, 8)}."),
    )


def _with_relative_paths(table: Table, names: set[str]) -> Table:
    """Sub-folders often repeat file names, so a longer path or one from Windows must keep its sub-folder."""

    def shortened(cell: str) -> str:
        parts = cell.strip().replace("\\", "/").split("/")
        endings = ("/".join(parts[start:]) for start in range(len(parts) - 1))
        return next((ending for ending in endings if ending in names), cell)

    return replace(table, cells=np.asarray(np.frompyfunc(shortened, 1, 1)(table.cells)))


def _single_column(table: Table, count: int) -> Array:
    """A column of words does not show whether its first is a header, but the labels below it do."""
    values, header = table.values(0), table.header[0]
    if table.find(*ID_NAMES) == 0 and len(set(table.cells[:, 0])) == len(table):
        raise Refusal(f"{table.path} has only the ids, in '{header}'. Add a column 'label'.")
    if values.dtype.kind != "f" and header and header in values:
        values = np.r_[[header], values]
    elif len(values) == count + 1 and not table.has_header and values[0] not in values[1:]:
        values = table.take(range(1, len(table))).values(0)
    return labels_from_array(values, count, table.path)


def _label_column(table: Table, column: str | None) -> int:
    place = table.find(*([column] if column else LABEL_NAMES))
    if place is None and not column and len(table.names) == 2:
        place = 0 if table.find(*ID_NAMES) == 1 else 1
    if place is None:
        raise Refusal(
            f"{table.path} has no column '{column or 'label'}', only {listed(table.names)}. "
            "Name the labels' column with --label-column. One-hot columns need a single 1 in each row, "
            "and nothing but ids beside them."
        )
    return place


def _by_number(table: Table, place: int, count: int) -> Array:
    """In the order of any column that numbers the samples from 0 or 1, and else as they stand."""
    labels = labels_from_array(table.values(place), count, table.path)
    column = table.find(*ID_NAMES) if table.has_header else 0
    numbers = None if column is None or column == place else label_numbers(table.text(column))
    if numbers is not None and any(
        np.array_equal(np.sort(numbers), np.arange(count) + first) for first in (0, 1)
    ):
        return labels[np.argsort(numbers)]
    return labels
