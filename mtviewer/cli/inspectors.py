"""The reports of `mtviewer inspect` on cohorts, tables, arrays and our own files."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from mtviewer.arrays import Array
from mtviewer.cli.inspect import Request
from mtviewer.errors import Refusal
from mtviewer.files.archive import archive_kind, read_stamp
from mtviewer.files.cohorts import holds_cohort, read_cohort, write_cohort
from mtviewer.files.covariates import join_covariates
from mtviewer.files.numpy_files import array_headers, read_arrays, write_arrays
from mtviewer.files.tables import TABLE_SUFFIXES, read_table
from mtviewer.shapes.cohort import Cohort, has_value
from mtviewer.shapes.findings import apply_mends, usable_cohort
from mtviewer.shapes.guesses import guess_units, guess_up_axis
from mtviewer.shapes.topology import open_edges
from mtviewer.shapes.wording import counted, listed


def cohort(request: Request) -> Iterator[str] | None:
    return _cohort(request) if holds_cohort(request.path) else None


def table(request: Request) -> list[str] | None:
    if request.path.suffix.lower() not in TABLE_SUFFIXES:
        return None
    read = read_table(request.path)
    if (id_column := read.find("id")) is not None:
        join_covariates(read, sorted(set(read.text(id_column).tolist()) - {""}))  # refuses conflicting rows
    columns = {name: read.values(column) for column, name in enumerate(read.names)}
    if request.save:
        write_arrays(request.save, columns)
    size = f"{counted(len(read), 'row')} and {counted(len(columns), 'column')}"
    strays = filter(None, map(read.stray_word, range(len(columns))))
    return [f"{request.path}: a table of {size}", *_columns(columns), *read.notes, *strays]


def archive(request: Request) -> list[str] | None:
    if archive_kind(request.path) is None:
        return None
    kind, version, header = read_stamp(request.path)
    _refuse_saving(request, f"an mtviewer {kind} file")
    facts = [f"  {key}: {value}" for key, value in header.items() if isinstance(value, str | int | float)]
    return [
        f"{request.path}: an mtviewer {kind} file, format version {version}",
        *facts,
        *_arrays(request.path),
    ]


def arrays(request: Request) -> list[str] | None:
    if request.path.suffix.lower() not in (".npy", ".npz"):
        return None
    lines = _arrays(request.path)
    _refuse_saving(request, "neither a cohort nor a set of matrices")
    return [f"{request.path}: {counted(len(lines), 'array')}", *lines]


def _refuse_saving(request: Request, what: str) -> None:
    if request.save:
        raise Refusal(f"{request.path} is {what}, so --save has nothing to write.")


def _arrays(path: Path) -> list[str]:
    names = [name for name in array_headers(path) if not name.startswith("__")]
    return [f"  {name}: {array.shape} {array.dtype}" for name, array in read_arrays(path, names).items()]


def _cohort(request: Request) -> Iterator[str]:
    reading = read_cohort(request.path, request.progress, request.covariates, request.mends.exclude)
    result = apply_mends(reading, request.mends)
    if len(result.cohort):
        yield from _describe(result.cohort)
    yield from result.notes
    checked = usable_cohort(result)
    yield "Every check passed."
    if request.save:
        write_cohort(request.save, checked)


def _describe(cohort: Cohort) -> Iterator[str]:
    count, vertex_count, _ = cohort.vertices.shape
    yield (
        f"{cohort.label}: {counted(count, 'subject')} with {vertex_count:,} vertices and "
        f"{counted(len(cohort.faces), 'triangle')}, in {cohort.vertices.dtype}"
    )
    yield f"  Subjects: {listed(cohort.names, 6)}"
    used = np.unique(cohort.faces)
    edges, unused = open_edges(cohort.faces), vertex_count - len(used)
    surface = f"open, with {counted(edges, 'boundary edge')}" if edges else "closed"
    yield f"  Surface: {surface}" + (
        f"; {counted(unused, 'vertex', 'vertices')} in no triangle" if unused else ""
    )
    first = cohort.vertices[0, used]
    if np.isfinite(first).all():
        size = " x ".join(f"{extent:.5g}" for extent in np.ptp(first.astype(float), axis=0))
        yield f"  Size of {cohort.names[0]}: {size} {guess_units(first)}, taken as {guess_up_axis(first)} up"
    yield from _columns(cohort.covariates)


def _columns(columns: Mapping[str, Array], most: int = 40) -> Iterator[str]:
    for name, values in list(columns.items())[:most]:
        known = values[has_value(values)]
        if not len(known):
            summary = "empty"
        elif values.dtype.kind == "f":
            summary = f"{known.min():g} to {known.max():g}, mean {known.mean():.4g}"
        else:
            counts = zip(*np.unique(known, return_counts=True), strict=True)
            summary = listed([f"{text} ({count:,})" if count > 1 else text for text, count in counts], 6)
        missing = f"; {len(values) - len(known):,} missing" if 0 < len(known) < len(values) else ""
        yield f"  {name}: {summary}{missing}"
    if len(columns) > most:
        yield f"  and {counted(len(columns) - most, 'more column')}"
