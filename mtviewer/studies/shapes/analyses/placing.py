"""Who is scored by which models, and where subjects lie in those models' frames."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.progress import Progress
from mtviewer.shapes.alignment import Aligned
from mtviewer.stats.mean import batches
from mtviewer.stats.quality import Placed
from mtviewer.studies.shapes.models import ShapeModel
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.scoring import scoring_chunks
from mtviewer.studies.shapes.settings import ModelName


@dataclass(frozen=True, eq=False)
class Split:
    """Models that have seen neither the scored subjects `rows` nor the source subjects `barred`."""

    models: Mapping[ModelName, ShapeModel]
    rows: Array
    barred: Array


def splits(study: ShapeStudy, progress: Progress) -> Iterator[Split]:
    """One split with a test cohort, or else each fold's, fitted only when it is reached."""
    trial = study.trial
    if trial.test is not None:
        yield Split(study.models, np.arange(len(trial.test)), np.arange(0))
    for fold in trial.folds:
        yield Split(study.models_without(fold.held[0], progress), fold.held, fold.barred)


@dataclass(frozen=True, eq=False)
class Located:
    """Subjects' `coordinates` (N, F) in a frame, and their squared distances (N,) from its mean."""

    coordinates: Array
    squares: Array

    def placed(self, model: ShapeModel) -> Placed:
        return Placed(model.pca.scores_of(self.coordinates), self.squares, model.pca.variances)


def frame_owner(name: ModelName) -> ModelName:
    """Source has a frame of its own. The other models lie in Fused's."""
    return name if name == "source" else "fused"


def locate(
    model: ShapeModel, subjects: Aligned, rows: Array, progress: Progress, known: Array | None = None
) -> Located:
    """One pass over these subjects. Coordinates that scoring has made `known` are not made again."""

    def visit(chunk: slice) -> tuple[Array, Array]:
        tangents = model.tangents_of(subjects.vertices(rows[chunk]), subjects.mean)
        coordinates = tangents @ model.pca.frame.T if known is None else known[rows[chunk]]
        return coordinates, np.vecdot(tangents, tangents)

    # Only the product with the frame needs large chunks.
    chunks = (scoring_chunks if known is None else batches)(len(rows), model.space.manifold.dim)
    found = parallel.run(visit, chunks, progress)
    return Located(*(np.concatenate(parts, dtype=float) for parts in zip(*found, strict=True)))


@dataclass(frozen=True, eq=False)
class Unseen:
    """What is kept of a split: its scored subjects `rows`, as each of its models sees them.

    Where it barred source subjects, `teachers` are the others, `teacher_rows`, on its own Source model.
    """

    rows: Array
    placed: Mapping[ModelName, Placed]
    teachers: Placed | None = None
    teacher_rows: Array | None = None


def unseen_in_folds(study: ShapeStudy, progress: Progress) -> list[Unseen]:
    trial, found = study.trial, []
    progress.stage("Projecting held-out subjects, fold", len(trial.folds))
    for split in splits(study, progress):
        owners = {frame_owner(name) for name in split.models}
        located = {
            name: locate(split.models[name], trial.target, split.rows, progress.quiet()) for name in owners
        }
        placed = {name: located[frame_owner(name)].placed(model) for name, model in split.models.items()}
        teachers = rows = None
        if trial.source_subjects is not None and len(split.barred):
            rows = np.delete(np.arange(len(trial.source_subjects)), split.barred)
            source = split.models["source"]
            teachers = locate(source, trial.source_subjects, rows, progress.quiet()).placed(source)
        found.append(Unseen(split.rows, placed, teachers, rows))
        progress.advance()
    return found
