"""Reconstructs subjects with models, and measures what is lost."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from mtviewer import memory, parallel
from mtviewer.arrays import Array
from mtviewer.manifolds.lie_bodies import TANGENT_ROWS, squared_geodesic_errors
from mtviewer.progress import Progress
from mtviewer.shapes.alignment import Aligned, fitted_onto, vertex_distances
from mtviewer.shapes.decoding import BATCH
from mtviewer.shapes.spaces import LieSpace
from mtviewer.stats.pca import projections
from mtviewer.studies.shapes.models import ShapeModel
from mtviewer.studies.shapes.settings import Quantity

# Enough subjects at a time for matrix products to run near full speed, and few enough to stay in memory.
_CHUNK_NUMBERS = 16_500_000
_CHUNK_SUBJECTS = 256
_BYTES_PER_NUMBER = 28
_FIRST_PART = 8


@dataclass(frozen=True, eq=False)
class Errors:
    """One model's errors on the subjects `rows`, by quantity.

    `by_subject` has an entry for each of the rows. `maps` are averages over them: the plain SGE of each
    triangle under "msge", and the error of each vertex under "vertex_error". `coordinates` (n, F) are the
    subjects in the model's frame, where all of them were scored by the same model.
    """

    rows: Array
    by_subject: Mapping[Quantity, Array]
    maps: Mapping[Quantity, Array]
    coordinates: Array | None = None

    def mean(self, quantity: Quantity) -> float:
        return float(self.by_subject[quantity].mean(dtype=float))

    def __add__(self, other: Errors) -> Errors:
        rows = np.concatenate([self.rows, other.rows])
        order, share = np.argsort(rows), len(other.rows) / len(rows)
        both = [each for each in (self.coordinates, other.coordinates) if each is not None]
        return Errors(
            rows[order],
            {
                name: np.concatenate([mine, other.by_subject[name]])[order]
                for name, mine in self.by_subject.items()
            },
            {name: mine + share * (other.maps[name] - mine) for name, mine in self.maps.items()},
            np.concatenate(both)[order] if both else None,
        )


@dataclass(frozen=True, eq=False)
class Truth:
    """Aligned subjects as vertices and as points of Lie Bodies."""

    subjects: Aligned
    rows: Array
    lie: LieSpace
    vertices: Array
    points: Array

    @classmethod
    def of(cls, subjects: Aligned, rows: Array, lie: LieSpace) -> Truth:
        vertices = subjects.vertices(rows)
        return cls(subjects, rows, lie, vertices, lie.encode(vertices, subjects.mean))

    def coordinates(self, model: ShapeModel) -> Array:
        """The subjects (n, F) in the model's frame."""
        space = model.space
        points = self.points if space is self.lie else space.encode(self.vertices, self.subjects.mean)
        return space.manifold.log(model.pca.mean, points) @ model.pca.frame.T

    def project(self, models: Iterable[ShapeModel]) -> Iterator[tuple[ShapeModel, Array, Array]]:
        """Each distinct model, with the subjects in its frame and their projections (n, dim)."""
        by_frame: dict[int, list[ShapeModel]] = {}
        for model in dict.fromkeys(models):
            by_frame.setdefault(id(model.pca.frame), []).append(model)
        for sharing in by_frame.values():
            coordinates = self.coordinates(sharing[0])
            found = projections([model.pca for model in sharing], coordinates)
            for model in sharing:
                yield model, coordinates, next(found)

    def compare(
        self, model: ShapeModel, tangents: Array, part: slice, decode: bool
    ) -> tuple[Array | None, dict[Quantity, Array]]:
        """The reconstructions of a part of the subjects, fitted onto them, and their local errors."""
        points = model.space.manifold.exp(model.pca.mean, tangents)
        on_manifold = model.space is self.lie
        meshes = model.space.decode(points, model.typical) if decode or not on_manifold else None
        if meshes is not None and not on_manifold:
            points = self.lie.encode(meshes, model.typical)
        local: dict[Quantity, Array] = {"msge": squared_geodesic_errors(points, self.points[part])}
        if meshes is not None:
            meshes = fitted_onto(meshes, self.vertices[part], self.subjects.used)
            scales = self.subjects.scales[self.rows[part], None].astype(np.float32)
            local["vertex_error"] = vertex_distances(meshes, self.vertices[part]) / scales
        return meshes, local

    def summarise(self, local: Mapping[Quantity, Array], part: slice) -> Errors:
        weights = self.lie.manifold.weights
        by_subject: dict[Quantity, Array] = {
            "msge": local["msge"] @ (weights / len(weights)).astype(np.float32)
        }
        if "vertex_error" in local:
            by_subject["vertex_error"] = local["vertex_error"].sum(axis=1) / len(self.subjects.used)
        return Errors(self.rows[part], by_subject, {name: each.mean(axis=0) for name, each in local.items()})


def score[Key: Hashable](
    models: Mapping[Key, ShapeModel],
    subjects: Aligned,
    rows: Array,
    lie: LieSpace,
    decode: bool,
    progress: Progress,
    early: bool = False,
) -> Iterator[dict[Key, Errors]]:
    """The models' errors on these subjects, part by part.

    `decode` adds the vertex errors. `early` makes the first part small, for somebody who is watching.
    """

    def score_chunk(chunk: slice) -> dict[Key, Errors]:
        truth = Truth.of(subjects, rows[chunk], lie)
        found = {}
        for model, coordinates, tangents in truth.project(models.values()):
            progress.check()
            found[model] = replace(_errors(truth, model, tangents, decode), coordinates=coordinates)
            del tangents  # before the next is made
        return {key: found[model] for key, model in models.items()}

    chunks = scoring_chunks(len(rows), lie.manifold.dim)
    if early and chunks[0].stop > 2 * _FIRST_PART:
        chunks[:1] = slice(0, _FIRST_PART), slice(_FIRST_PART, chunks[0].stop)
    return _in_growing_parts(parallel.stream(score_chunk, chunks, progress))


def _in_growing_parts[Key: Hashable](chunks: Iterator[dict[Key, Errors]]) -> Iterator[dict[Key, Errors]]:
    """Adding a part to those before it copies them all, so late chunks are joined, to do that less often."""
    part: dict[Key, Errors] = {}
    waiting = 0
    for number, found in enumerate(chunks):
        part = {key: part[key] + errors if part else errors for key, errors in found.items()}
        waiting += 1
        if waiting > number // 10:
            yield part
            part, waiting = {}, 0
    if part:
        yield part


def decoder_memory(triangles: int) -> int:
    """The bytes that factorising the Poisson problem of a closed surface takes at its peak."""
    return 200 * triangles * triangles.bit_length()


def scoring_chunks(count: int, dim: int) -> list[slice]:
    # The models' own modes are made on first use, so half of the spare memory is left to them.
    spare = memory.spare() - decoder_memory(dim // TANGENT_ROWS)
    numbers = min(_CHUNK_NUMBERS, spare // (2 * _BYTES_PER_NUMBER * parallel.threads()))
    return parallel.chunks(count, min(_CHUNK_SUBJECTS, numbers // dim))


def _errors(truth: Truth, model: ShapeModel, tangents: Array, decode: bool) -> Errors:
    def errors(part: slice) -> Errors:
        return truth.summarise(truth.compare(model, tangents[part], part, decode)[1], part)

    starts = range(0, len(tangents), BATCH)
    return parallel.total(errors, [slice(start, start + BATCH) for start in starts])
