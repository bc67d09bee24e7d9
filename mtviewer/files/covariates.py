"""Joins a table's rows to subjects by their ids."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.tables import Table
from mtviewer.shapes.wording import clean, folded, listed

_ID_NAME = re.compile(r"(.*[ _.])?(id|name|subject|file|filename|path)s?")
_SUFFIX = re.compile(r"\.(ply|obj|off|stl|vt[kpu]|npy|mat|png|jpe?g|p[gpn]m|tiff?|bmp|gif|webp)$")


@dataclass(frozen=True, eq=False)
class Joined:
    """`covariates` has a value for each subject. `notes` say what did not match."""

    covariates: dict[str, Array]
    notes: tuple[str, ...]


def join_covariates(table: Table, names: Sequence[str], files: Sequence[Path] = ()) -> Joined:
    """The id column is the one that matches most names. Ids may be file names, or differ in case or zeros."""
    known_as = [names, [file.name for file in files]]
    matches = [
        max((_match(table.text(column), aliases) for aliases in known_as), key=len)
        for column in range(len(table.names))
    ]
    id_column = _id_column(table, matches, names)
    ids, rows_of = table.text(id_column), matches[id_column]
    _refuse_conflicts(table, id_column, rows_of, names)

    subjects = sorted(rows_of)
    matched = table.take([rows_of[subject][0] for subject in subjects])
    covariates = {}
    for name, values in table_covariates(matched, [id_column]).items():
        covariates[name] = np.full(len(names), np.nan if values.dtype.kind == "f" else "", values.dtype)
        covariates[name][subjects] = values

    used = {row for rows in rows_of.values() for row in rows}
    without_row = tuple(name for subject, name in enumerate(names) if subject not in rows_of)
    without_subject = tuple(
        str(ids[row]) or f"line {table.lines[row]}" for row in range(len(ids)) if row not in used
    )
    notes = [
        *table.notes,
        *filter(None, (matched.stray_word(c) for c in range(len(matches)) if c != id_column)),
    ]
    if without_row:
        notes.append(f"No row for {listed(without_row)}.")
    if without_subject:
        notes.append(f"No subject for {listed(without_subject)}.")
    return Joined(covariates, tuple(f"{table.path.name}: {note}" for note in notes))


def table_covariates(table: Table, ids: Collection[int | None]) -> dict[str, Array]:
    """Every column but the ids."""
    return {name: table.values(column) for column, name in enumerate(table.names) if column not in ids}


def _file_name(text: str) -> str:
    return folded(text).replace("\\", "/").rpartition("/")[2]


def _stem(text: str) -> str:
    return _SUFFIX.sub("", _file_name(text))


def _without_zeros(text: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"^(\d+)[.,]0+$", r"\1", _stem(text)))


_SPELLINGS: tuple[Callable[[str], str], ...] = (clean, folded, _stem, _without_zeros)


def _match(ids: Array, names: Sequence[str]) -> dict[int, list[int]]:
    """Each subject's rows. A looser spelling is tried where a stricter fails, and must fit one subject."""
    rows_of: dict[int, list[int]] = defaultdict(list)
    rows_with = defaultdict(list)
    for row, text in enumerate(ids.tolist()):
        if text:
            rows_with[text].append(row)
    for spelling in _SPELLINGS:
        subjects = defaultdict(list)
        for subject, name in enumerate(names if rows_with else ()):
            subjects[spelling(name)].append(subject)
        for text in list(rows_with):
            found = subjects.get(spelling(text), [])
            # 7 may stand for 007, but not beside a row that says 007.
            if len(found) == 1 and not (spelling is _without_zeros and found[0] in rows_of):
                rows_of[found[0]] += rows_with.pop(text)
    return dict(rows_of)


def _id_column(table: Table, matches: list[dict[int, list[int]]], names: Sequence[str]) -> int:
    named = [bool(_ID_NAME.fullmatch(folded(name))) for name in table.names]
    # A row counter or a score can match subjects that are numbered, so a column named as an id goes first.
    numeric = table.numeric_columns
    columns = [
        column
        for column, match in enumerate(matches)
        if match and (named[column] or not any(named) or (table.header[column] and column not in numeric))
    ]
    if not columns:
        column = named.index(True) if any(named) else 0
        raise Refusal(
            f"{table.path} has no column of ids that match the subjects. They are named {listed(names, 3)}, "
            f"and '{table.names[column]}' holds {listed(table.text(column).tolist(), 3)}. "
            + " ".join(["Add a column 'id' with the subjects' names or file names.", *table.notes])
        )
    return max(columns, key=lambda column: (len(matches[column]), named[column]))


def _refuse_conflicts(
    table: Table, id_column: int, rows_of: dict[int, list[int]], names: Sequence[str]
) -> None:
    conflicts = []
    for subject, rows in sorted(rows_of.items()):
        if len(rows) > 1:
            repeated = table.take(sorted(rows))
            columns = table_covariates(repeated, [id_column]).values()
            if any(len(np.unique(values)) > 1 for values in columns):
                conflicts.append(f"{names[subject]} (lines {listed(repeated.lines.tolist())})")
    if conflicts:
        raise Refusal(
            f"{table.path} has several rows with different values for {listed(conflicts)}. "
            "Keep one row for each subject."
        )
