"""Opens a cohort in any of its forms, and checks it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.archive import archive_kind
from mtviewer.files.covariates import join_covariates
from mtviewer.files.folders import list_files
from mtviewer.files.limits import MOST_SUBJECTS, require_at_most
from mtviewer.files.mesh_rows import survey_meshes
from mtviewer.files.meshes import MESH_SUFFIXES, FaceCache, read_mesh
from mtviewer.files.numpy_files import array_headers
from mtviewer.files.rosters import Roster, find_roster, path_columns
from mtviewer.files.row_files import stays_on_disk
from mtviewer.files.stacked import read_stacked, write_cohort
from mtviewer.files.tables import TABLE_SUFFIXES, read_table
from mtviewer.progress import SILENT, Progress
from mtviewer.rows import Rows
from mtviewer.shapes.checks import Fault, check
from mtviewer.shapes.cohort import Cohort
from mtviewer.shapes.findings import CohortReading, Finding, Mends, is_named, mended, with_collapsed
from mtviewer.shapes.topology import Mesh, MeshSize, common_topology
from mtviewer.shapes.wording import counted

__all__ = ["holds_cohort", "open_cohort", "read_cohort", "write_cohort"]

Paths = str | Path | Sequence[str | Path]
Reader = Callable[[int], Mesh | str]

_BATCH = 8
_PANEL = 15


def holds_cohort(path: Path) -> bool:
    """Whether the path is meant as a cohort, be it a sound one or not. Reads no meshes."""
    suffix = path.suffix.lower()
    try:
        if path.is_dir():
            return bool(list_files(path, MESH_SUFFIXES))
        if suffix == ".npz":
            return archive_kind(path) is None and "vertices" in map(str.lower, array_headers(path))
        return suffix in MESH_SUFFIXES or (suffix in TABLE_SUFFIXES and bool(path_columns(read_table(path))))
    except Refusal:
        return False


def open_cohort(
    path: Paths, mends: Mends | None = None, covariates: str | Path | None = None, progress: Progress = SILENT
) -> Cohort:
    """Read, check and mend a cohort. One refusal names every subject that is still wrong."""
    reading = read_cohort(path, progress, covariates, mends.exclude if mends else ())
    return mended(reading, mends, progress)


def read_cohort(
    path: Paths,
    progress: Progress = SILENT,
    covariates: str | Path | None = None,
    excluded: Collection[str] = (),
) -> CohortReading:
    """Read a folder of meshes, a table of their paths, a stacked .npz, or mesh files.

    `covariates` is a table to join by id. `excluded` subjects have no say in which mesh is the majority's.
    """
    paths = [Path(path)] if isinstance(path, str | Path) else [Path(item) for item in path]
    table = None if covariates is None else read_table(covariates)
    if len(paths) == 1 and paths[0].suffix.lower() == ".npz" and not paths[0].is_dir():
        progress.stage(f"Reading {paths[0].name}")
        reading = CohortReading(read_stacked(paths[0], progress))
    else:
        reading = _read_meshes(find_roster(paths), excluded, progress)
    if table is not None:
        joined = join_covariates(table, reading.names, list(reading.files.values()))
        stacked = np.isin(reading.names, reading.cohort.names)
        columns = {name: values[stacked] for name, values in joined.covariates.items()}
        cohort = replace(reading.cohort, covariates={**reading.cohort.covariates, **columns})
        reading = replace(reading, cohort=cohort, notes=reading.notes + joined.notes)
    return checked(reading, progress)


def checked(reading: CohortReading, progress: Progress = SILENT) -> CohortReading:
    cohort = reading.cohort
    progress.stage("Checking meshes", len(cohort))
    faults, collapsed = check(cohort.vertices, cohort.faces, progress)
    names = [cohort.names[fault.subject] for fault in faults]
    found = [
        Finding.of(fault, name, reading.files.get(name)) for fault, name in zip(faults, names, strict=True)
    ]
    place = {name: number for number, name in enumerate(reading.names)}
    findings = sorted([*reading.findings, *found], key=lambda finding: place[finding.subject])
    return replace(reading, findings=tuple(findings), notes=with_collapsed(reading.notes, cohort, collapsed))


def _read_meshes(roster: Roster, excluded: Collection[str], progress: Progress) -> CohortReading:
    names, files = list(roster.files), list(roster.files.values())
    require_at_most(len(files), MOST_SUBJECTS, "subjects", roster.label)
    voters = [
        i for i, file in enumerate(files) if not any(is_named(name, names[i], file) for name in excluded)
    ]
    progress.stage("Reading meshes", len(files))
    read_anew = partial(_mesh_or_refusal, files, FaceCache(), progress)
    early: dict[int, Mesh | str] = {}
    usual = _usual_vertices(lambda subject: early.setdefault(subject, read_anew(subject)), len(files))

    def read(subject: int) -> Mesh | str:
        return early.pop(subject, None) or read_anew(subject)

    # A cohort that stays on disk takes its mesh from the majority of a panel.
    on_disk = stays_on_disk(len(files) * usual.nbytes) and usual.size > 0
    panel = _panel(read, voters or range(len(files))) if on_disk else range(len(files))
    results, room = _read_all(read, panel, usual, progress)
    meshes = {subject: mesh for subject, mesh in results.items() if isinstance(mesh, Mesh)}
    if not meshes:
        heading = [f"{roster.label}: no mesh could be read."] if len(files) > 1 else []
        raise Refusal("\n  ".join([*heading, *map(str, results.values())]))
    reference, shared = common_topology(meshes, set(voters))
    vertices: Rows
    if on_disk:
        vertices, faults = survey_meshes(files, reference, next(iter(shared)), progress)
    else:
        in_place = len(shared) == len(files) and all(each.base is room for each in shared.values())
        vertices = room if in_place else np.stack(list(shared.values()))
        faults = {
            subject: result if isinstance(result, str) else MeshSize.of(result)
            for subject, result in results.items()
            if subject not in shared
        }
    rows = [subject for subject in range(len(files)) if subject not in faults]
    others = files[rows[0]].name + (f" and {counted(len(rows) - 1, 'other')} have" if rows[1:] else " has")
    findings = [
        Finding(names[subject], files[subject], "unreadable", fault)
        if isinstance(fault, str)
        else Finding.of(
            _mismatch(subject, fault, MeshSize.of(reference), others), names[subject], files[subject]
        )
        for subject, fault in faults.items()
    ]
    cohort = Cohort(
        vertices,
        reference.faces,
        tuple(names[row] for row in rows),
        {name: values[rows] for name, values in roster.covariates.items()},
        roster.label,
    )
    return CohortReading(cohort, tuple(findings), roster.notes, roster.files)


def _mesh_or_refusal(files: list[Path], faces: FaceCache, progress: Progress, subject: int) -> Mesh | str:
    progress.check()
    try:
        return read_mesh(files[subject], faces)
    except Refusal as refusal:
        return str(refusal)


def _usual_vertices(read: Reader, count: int) -> Array:
    """Of the first three meshes that can be read, the vertices of the middle one in size."""
    first = islice((mesh.vertices for mesh in map(read, range(count)) if isinstance(mesh, Mesh)), 3)
    known = sorted(first, key=lambda array: array.nbytes)
    return known[(len(known) - 1) // 2] if known else np.empty((0, 3))


def _panel(read: Reader, subjects: Sequence[int]) -> list[int]:
    """A few subjects that can be read, from all over the cohort."""
    shuffled = np.random.default_rng(0).permutation(subjects).tolist()
    return sorted(islice((i for i in shuffled if isinstance(read(i), Mesh)), _PANEL)) or shuffled


def _read_all(
    read: Reader, subjects: Sequence[int], usual: Array, progress: Progress
) -> tuple[dict[int, Mesh | str], Array]:
    """Each subject's mesh or refusal, and the array in which the vertices of the usual size and type lie."""
    room = np.empty((len(subjects), *usual.shape), usual.dtype)

    def read_into_room(place: int) -> Mesh | str:
        mesh = read(subjects[place])
        if (
            isinstance(mesh, str)
            or mesh.vertices.shape != usual.shape
            or mesh.vertices.itemsize > room.itemsize
        ):
            return mesh
        room[place] = mesh.vertices
        return mesh._replace(vertices=room[place])

    def read_batch(places: slice) -> list[Mesh | str]:
        return [read_into_room(place) for place in range(places.start, places.stop)]

    results = parallel.total(read_batch, parallel.chunks(len(subjects), _BATCH), progress)
    return dict(zip(subjects, results, strict=True)), room


def _mismatch(subject: int, mesh: MeshSize, reference: MeshSize, others: str) -> Fault:
    count, usual = mesh.vertices, reference.vertices
    welded = mesh.welded or reference.welded
    if count != usual and not welded:
        return Fault(subject, "vertex count", f"has {count:,} vertices, where {others} {usual:,}")
    if mesh.triangles != reference.triangles:
        text = f"has {mesh.triangles:,} triangles, where {others} {reference.triangles:,}"
        return Fault(subject, "faces", text + (": it may be cut off" if count == usual else ""))
    if welded:
        text = (
            f"has other triangles than {others}, or in another order, which STL relies on to match vertices"
        )
        return Fault(subject, "faces", text)
    return Fault(subject, "faces", f"has other triangles than {others}: its vertices may be renumbered")
