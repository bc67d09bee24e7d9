"""Scored subjects with their coefficients fitted to the vertices, in place of projected."""

from collections.abc import Mapping, Sequence

import numpy as np

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.progress import SILENT, Progress
from mtviewer.shapes.fitting import Fit, Scratch, VertexFit, frame_slopes
from mtviewer.studies.shapes.analyses.placing import frame_owner, splits
from mtviewer.studies.shapes.models import ShapeModel
from mtviewer.studies.shapes.result import Reconstruction, ShapeStudy
from mtviewer.studies.shapes.scoring import Truth, scoring_chunks
from mtviewer.studies.shapes.settings import ModelName


class Fitter:
    """Fits subjects with one set of models. Models that share a frame share its Jacobian."""

    def __init__(self, study: ShapeStudy, models: Mapping[ModelName, ShapeModel]) -> None:
        self.study, self.models = study, models
        self._scratch = Scratch()
        self._slopes: dict[ModelName, Array] = {}
        self._whole: dict[ModelName, VertexFit] = {}

    def of(self, name: ModelName, observed: Array, noise: float, progress: Progress = SILENT) -> VertexFit:
        model, frame = self.models[name], frame_owner(name)
        if frame not in self._slopes:
            self._slopes[frame] = frame_slopes(model.space, model.pca, model.typical, progress)
        return VertexFit(
            model.space, model.pca, model.typical, self._slopes[frame], observed, noise, self._scratch
        )

    def whole(self, name: ModelName, progress: Progress = SILENT) -> VertexFit:
        if name not in self._whole:
            self._whole[name] = self.of(name, self.study.trial.scored.used, 0.0, progress)
        return self._whole[name]

    def reconstruct(self, subject: int, progress: Progress = SILENT) -> dict[ModelName, Reconstruction]:
        """As `ShapeStudy.reconstruct`, but fitted."""
        trial, found = self.study.trial, {}
        truth = Truth.of(trial.scored, np.array([subject]), trial.source.lie)
        for name, fit in self._fit(list(self.models), truth.rows, progress).items():
            model = self.models[name]
            meshes, local = truth.compare(model, model.pca.tangents(fit.scores), slice(None), decode=True)
            assert meshes is not None
            found[name] = Reconstruction(meshes[0], truth.summarise(local, slice(None)))
        return found

    def errors(self, names: Sequence[ModelName], rows: Array, progress: Progress) -> Array:
        """The vertex errors (models, n) of these scored subjects, in their files' units."""
        trial = self.study.trial
        for name in {*names, *map(frame_owner, names)}:
            self.whole(name, progress)  # once, before the threads need them

        def fit_chunk(chunk: slice) -> Array:
            found = self._fit(names, rows[chunk], progress).values()
            return np.array([fit.distances for fit in found]) / trial.scored.scales[rows[chunk]]

        # A fit holds less than half of what scoring does.
        chunks = scoring_chunks(len(rows), trial.source.lie.manifold.dim * 2 // 5)
        return np.concatenate(parallel.run(fit_chunk, chunks, progress), axis=1)

    def _fit(self, names: Sequence[ModelName], rows: Array, progress: Progress) -> dict[ModelName, Fit]:
        """Source and Fused start from their projections, and the others from Fused's fit."""
        subjects, found = self.study.trial.scored, {}
        vertices = subjects.vertices(rows)
        for name in set(map(frame_owner, names)):
            model = self.models[name]
            known = self.study.errors["main", name].coordinates if self.study.has(("main", name)) else None
            if known is None:
                start = model.pca.scores(model.tangents_of(vertices, subjects.mean))
            else:
                start = model.pca.scores_of(known[rows])
            found[name] = self.whole(name, progress).fit(vertices, start, progress)
        for name in set(names) - set(found):
            found[name] = self.whole(name, progress).follow(
                vertices, self.whole("fused"), found["fused"], progress
            )
        return {name: found[name] for name in names}


def fitted_errors(
    study: ShapeStudy, names: Sequence[ModelName], progress: Progress
) -> dict[ModelName, Array]:
    """Each scored subject's vertex error, under models that have not seen it."""
    count = len(study.trial.scored)
    errors, refitted = {name: np.empty(count) for name in names}, list(names)
    progress.stage("Fitting to vertices", count)
    folds = study.trial.folds
    if "source" in names and folds and not any(len(fold.barred) for fold in folds):
        # Every fold has the same Source, so its Jacobian is made once.
        refitted.remove("source")
        fitter = Fitter(study, study.models)
        errors["source"] = fitter.errors(["source"], np.arange(count), progress.quiet())[0]
    for split in splits(study, progress) if refitted else ():
        found = Fitter(study, split.models).errors(refitted, split.rows, progress)
        for name, each in zip(refitted, found, strict=True):
            errors[name][split.rows] = each
    return errors
