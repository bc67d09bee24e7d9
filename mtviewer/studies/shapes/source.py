"""The source model: all that a study needs of the large cohort."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mtviewer import memory, parallel, passes
from mtviewer.arrays import Array
from mtviewer.files.limits import require_memory
from mtviewer.lazy import lazy
from mtviewer.manifolds.lie_bodies import POINT_ROWS, TANGENT_ROWS
from mtviewer.progress import SILENT, Progress
from mtviewer.rows import LazyRows, Rows, mapped
from mtviewer.shapes.alignment import Aligned, align_together
from mtviewer.shapes.cohort import Cohort
from mtviewer.shapes.encoding import longest_edge_first, triangle_areas
from mtviewer.shapes.spaces import LieSpace, ShapeSpace, VertexSpace
from mtviewer.stats.mean import BATCH_NUMBERS, Mean, karcher_mean, log_in_place
from mtviewer.stats.pca import Pca, fit_pca, stream_pca
from mtviewer.stats.products import principal_rows_memory
from mtviewer.stats.streaming import exact_is_cheaper, streaming_memory
from mtviewer.studies.shapes.settings import SPACE_TITLES, Alignment, Space, Weighting

_LEAST_WEIGHT = 1e-12


@dataclass(frozen=True, eq=False)
class SourceModel:
    """A PCA in each space, and the frame in which other cohorts are aligned and encoded to meet them.

    `lie` holds the alignment reference, the triangles' first corners and their weights.
    """

    label: str
    subjects: int
    faces: Array
    lie: LieSpace
    weighting: Weighting
    align: Alignment
    mean: Mean
    pcas: Mapping[Space, Pca]

    def space(self, name: Space) -> ShapeSpace:
        return self.lie if name == "lie-bodies" else self._vertex_space

    @lazy
    def _vertex_space(self) -> VertexSpace:
        return VertexSpace(len(self.lie.reference))


def mean_and_tangents(space: ShapeSpace, subjects: Aligned, progress: Progress) -> tuple[Mean, Array]:
    """The mean of a cohort that is small enough to encode whole, and its tangents there."""
    require_memory(_encoded_size(len(subjects), space.manifold.dim), _job("encoding", subjects.cohort))
    points = passes.gather(_points(space, subjects), subjects.batches, progress)
    mean = _mean(space, subjects, points, progress)
    return mean, log_in_place(space.manifold, mean.point, points, progress)


def fit_source(
    cohort: Cohort,
    modes: int,
    weighting: Weighting = "area",
    align: Alignment = "rigid",
    spaces: Iterable[Space] = tuple(SPACE_TITLES),
    progress: Progress = SILENT,
) -> tuple[SourceModel, Aligned]:
    """The model of a cohort, and the cohort in the model's frame."""
    _is_exact(cohort, TANGENT_ROWS * len(cohort.faces), modes)  # refuses before the work, if at all
    progress.stage("Aligning the source")
    subjects = align_together(cohort, align, progress)
    corners = longest_edge_first(cohort.faces, subjects.mean)
    lie = LieSpace(subjects.reference, corners, np.ones(len(corners)))
    progress.stage("Encoding the source", len(cohort))
    points = _points_for_pca(lie, subjects, modes, progress)
    progress.stage("Finding the source's mean")
    mean = _mean(lie, subjects, points, progress)
    if weighting == "area":
        # Each triangle has its own mean, so the weights do not move it.
        areas = triangle_areas(mean.point)
        lie = LieSpace(subjects.reference, corners, np.maximum(areas / areas.mean(), _LEAST_WEIGHT))
    pcas: dict[Space, Pca] = {}
    if "lie-bodies" in spaces:
        pcas["lie-bodies"] = _modes(lie, subjects, mean, points, modes, progress)
    del points
    model = SourceModel(cohort.label, len(cohort), cohort.faces, lie, weighting, align, mean, pcas)
    if "vertices" in spaces:
        pcas["vertices"] = fit_space(model.space("vertices"), subjects, modes, progress)
    return model, subjects


def refit_source(
    model: SourceModel, subjects: Aligned, modes: int, spaces: Iterable[Space], progress: Progress
) -> SourceModel:
    """The model of other subjects in the same frame and metric, so that their errors can be compared."""
    pcas = {name: fit_space(model.space(name), subjects, modes, progress) for name in spaces}
    return replace(model, subjects=len(subjects), pcas=pcas)


def fit_space(space: ShapeSpace, subjects: Aligned, modes: int, progress: Progress) -> Pca:
    points = _points_for_pca(space, subjects, modes, progress.quiet())
    return _modes(space, subjects, _mean(space, subjects, points, progress), points, modes, progress)


def _points(space: ShapeSpace, subjects: Aligned) -> LazyRows:
    return LazyRows.of(partial(_encode, space, subjects, subjects.mean), len(subjects))


def _encode(space: ShapeSpace, subjects: Aligned, typical: Array, rows: Array) -> Array:
    return space.encode(subjects.vertices(rows), typical)


def _points_for_pca(space: ShapeSpace, subjects: Aligned, modes: int, progress: Progress) -> Rows:
    """The exact method needs the points kept. Otherwise each pass encodes them again, which costs little."""
    points = _points(space, subjects)
    exact = _is_exact(subjects.cohort, space.manifold.dim, modes)
    return passes.gather(points, subjects.batches, progress) if exact else points


def _mean(space: ShapeSpace, subjects: Aligned, points: Rows, progress: Progress) -> Mean:
    start = space.encode(subjects.mean.astype(np.float32)[None], subjects.mean)[0]
    resolution = space.resolution(subjects.rounding)
    return karcher_mean(space.manifold, points, start=start, resolution=resolution, progress=progress)


def _modes(
    space: ShapeSpace, subjects: Aligned, mean: Mean, points: Rows, modes: int, progress: Progress
) -> Pca:
    manifold, resolution = space.manifold, space.resolution(subjects.rounding)
    if isinstance(points, LazyRows):
        lazy = mapped(partial(manifold.log, mean.point), points)
        return stream_pca(mean.point, lazy, modes, resolution=resolution, progress=progress)
    tangents = log_in_place(manifold, mean.point, points, progress)
    progress.stage("Learning the source's modes", 2 * manifold.dim)
    return fit_pca(mean.point, tangents, modes, resolution=resolution, progress=progress)


def _is_exact(cohort: Cohort, dim: int, modes: int) -> bool:
    """Whether the exact PCA is the one to use. A cohort is refused if neither kind fits in memory."""
    count, working = len(cohort), working_memory(dim)
    exact = working + _encoded_size(count, dim) + principal_rows_memory(count, dim, modes)
    streamed = working + streaming_memory(count, dim, modes)
    require_memory(min(exact, streamed), _job(f"fitting {min(modes, count):,} modes to", cohort))
    return exact <= streamed or (exact_is_cheaper(count, dim, modes) and exact <= memory.spare())


def working_memory(dim: int) -> int:
    """The bytes that the threads of a pass take for their batches and sums, and the pass for its total."""
    return parallel.threads() * (24 * max(dim, BATCH_NUMBERS) + 48 * dim) + 56 * dim


def _encoded_size(count: int, dim: int) -> int:
    return 4 * count * dim * POINT_ROWS // TANGENT_ROWS


def _job(verb: str, cohort: Cohort) -> str:
    return f"{cohort.label}: {verb} {len(cohort):,} meshes of {len(cohort.faces):,} triangles"
