"""Writes a shape study's results, meshes and models for other tools."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mtviewer import parallel
from mtviewer.arrays import Array
from mtviewer.errors import Refusal, require_choice
from mtviewer.files.atomic import make_folder, write_json
from mtviewer.files.linear_models import write_smpl, write_statismo
from mtviewer.files.mesh_writers import write_mesh
from mtviewer.files.tables import write_table
from mtviewer.progress import SILENT, Progress
from mtviewer.shapes.alignment import used_vertices
from mtviewer.shapes.decoding import BATCH
from mtviewer.stats.products import principal_rows
from mtviewer.studies.shapes import tables
from mtviewer.studies.shapes.models import ShapeModel
from mtviewer.studies.shapes.result import ShapeStudy
from mtviewer.studies.shapes.scoring import Errors
from mtviewer.studies.shapes.settings import MODEL_TITLES, ModelName

EXPORTED_MODES = 10
_REACH = 2.0
"""Standard deviations at which modes are exported, and at which a linear model's error is measured."""


def write_results(
    study: ShapeStudy, folder: str | Path, units: str | None = None, notes: Iterable[str] = ()
) -> None:
    folder = make_folder(folder)
    write_table(folder / "models.csv", *tables.model_table(study))
    write_table(folder / "differences.csv", *tables.difference_table(study))
    write_table(folder / "subjects.csv", *tables.subject_table(study))
    write_json(folder / "summary.json", tables.summary(study, units) | {"notes": list(notes)})


def _write_with_errors(path: Path, vertices: Array, faces: Array, errors: Errors) -> None:
    on_vertices: dict[str, Array] = {
        name: values for name, values in errors.maps.items() if name == "vertex_error"
    }
    write_mesh(path, vertices, faces, on_vertices, {"sge": errors.maps["msge"]})


def write_means(study: ShapeStudy, folder: str | Path, suffix: str = ".ply") -> None:
    """Each model's mean shape, with its average errors as fields."""
    for name, model in study.models.items():
        _write_with_errors(
            Path(folder, name + suffix), model.mean_mesh, study.faces, study.errors["main", name]
        )


def write_modes(study: ShapeStudy, name: ModelName, folder: str | Path, suffix: str = ".ply") -> None:
    """A model's leading modes at ±2σ, with each vertex's displacement from the mean as a field."""
    require_choice("The model", name, MODEL_TITLES)
    model = study.models[name]
    steps = _REACH * np.eye(min(model.pca.modes, EXPORTED_MODES))
    for side, sign in [("minus", -1), ("plus", 1)]:
        for mode, vertices in enumerate(model.shapes(sign * steps), 1):
            path = Path(folder, f"{name}_mode{mode:02}_{side}{_REACH:g}sd{suffix}")
            write_mesh(path, vertices, study.faces, {"displacement": vertices - model.mean_mesh})


def write_reconstructions(
    study: ShapeStudy, name: ModelName, folder: str | Path, suffix: str = ".ply", progress: Progress = SILENT
) -> None:
    """Every scored subject as one model reconstructs it, lying on the subject's own mesh, with its errors."""
    require_choice("The model", name, MODEL_TITLES)
    scored = study.trial.scored
    stems = _file_stems(scored.cohort.names)
    progress.stage("Writing reconstructions", len(scored))
    for rows in [fold.held for fold in study.trial.folds] or [np.arange(len(scored))]:
        models = {name: study.models_without(rows[0], progress)[name]}

        def write(subject: int, models: dict[ModelName, ShapeModel] = models) -> None:
            found = study.reconstruct(subject, models)[name]
            path = Path(folder, f"{stems[subject]}_{name}{suffix}")
            _write_with_errors(path, scored.restore(found.vertices, subject), study.faces, found.errors)

        parallel.run(write, rows.tolist(), progress)


def _file_stems(names: Iterable[str]) -> list[str]:
    """Names that stay inside the folder, and differ also where letter case does not count."""
    stems = [re.sub(r"[^\w\- ]+", "_", name)[:60] for name in names]
    if len({stem.casefold() for stem in stems}) < len(stems):
        return [f"{number}_{stem}" for number, stem in enumerate(stems, 1)]
    return stems


@dataclass(frozen=True, eq=False)
class LinearModel:
    """A model's tangent at its mean, as vertex PCA: an orthonormal `basis` (k, V, 3) and its variances.

    `error` is the mean distance between its vertices and the true model's at ±2σ, for the worst mode.
    """

    mean: Array
    basis: Array
    variances: Array
    error: float


def linearise(model: ShapeModel, faces: Array, progress: Progress = SILENT) -> LinearModel:
    pca, used = model.pca, used_vertices(faces)

    def directions(modes: slice) -> tuple[Array, float]:
        whole = pca.basis[modes] * np.sqrt(pca.variances[modes, None]).astype(np.float32)
        slopes = model.slopes(whole)
        misses = [model.meshes(step * whole) - model.mean_mesh - step * slopes for step in (-_REACH, _REACH)]
        return slopes, float(np.linalg.norm(misses, axis=3)[:, :, used].mean(axis=2).max())

    progress.stage("Linearising the model", pca.modes)
    slopes, errors = zip(*parallel.run(directions, parallel.chunks(pca.modes, BATCH), progress), strict=True)
    found = principal_rows(np.concatenate(slopes).reshape(pca.modes, -1).astype(float))
    return LinearModel(
        model.mean_mesh, found.basis.reshape(len(found.basis), -1, 3), found.energies, max(errors)
    )


def write_linear_model(
    study: ShapeStudy,
    name: ModelName,
    path: str | Path,
    units: str | None = None,
    progress: Progress = SILENT,
) -> str:
    """Write a Statismo `.h5` or an SMPL-style `.npz`, and return a sentence on what that costs."""
    require_choice("The model", name, MODEL_TITLES)
    writer = {".h5": write_statismo, ".npz": write_smpl}.get(Path(path).suffix.lower())
    if writer is None:
        raise Refusal(f"{path} cannot be written: use .h5 for Statismo, or .npz for an SMPL-style model.")
    if not study.models[name].pca.modes:
        raise Refusal(f"{path} cannot be written: the {MODEL_TITLES[name]} model has no modes.")
    linear = linearise(study.models[name], study.faces, progress)
    writer(path, linear.mean, study.faces, linear.basis, linear.variances)
    if study.settings.space == "vertices":
        return f"{Path(path).name} holds the {MODEL_TITLES[name]} model, which is linear already."
    return (
        f"{Path(path).name} holds the {MODEL_TITLES[name]} model, linearised at its mean. "
        f"At ±2σ of the worst mode, its vertices are {linear.error:.2g} {units or study.units} "
        "from the true model's on average."
    )
