"""The files that a study of points writes."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from mtviewer.arrays import Array
from mtviewer.errors import Refusal
from mtviewer.files.atomic import make_folder, write_json
from mtviewer.files.numpy_files import write_array
from mtviewer.files.tables import write_table
from mtviewer.progress import SILENT, Progress
from mtviewer.studies.points import verdict
from mtviewer.studies.points.peers import Embedding
from mtviewer.studies.points.study import PointStudy

_RESULTS = ("embedding.npy", "embedding.csv", "tangents.npy", "denoised.npy")


def protect_input(source: Path, folder: Path) -> None:
    if any(source.resolve() == (folder / name).resolve() for name in _RESULTS):
        raise Refusal(f"The results would overwrite {source}, which is being read. Choose another folder.")


def write_rows(path: Path, values: Array, stem: str, names: Array | None = None) -> None:
    """A row for each point: as .npy, or as a table that begins with the points' names if they have any."""
    if path.suffix.lower() == ".npy":
        write_array(path, values)
        return
    columns = [f"{stem}{axis + 1}" for axis in range(values.shape[1])]
    rows = (row.tolist() for row in values)
    if names is None:
        write_table(path, columns, rows)
    else:
        write_table(path, ["id", *columns], ([name, *row] for name, row in zip(names, rows, strict=True)))


def write_results(
    study: PointStudy, folder: Path, peers: Sequence[Embedding] = (), progress: Progress = SILENT
) -> None:
    model, data = study.model, study.cloud.data
    progress.stage("Denoising", len(data.points))
    denoised, tangents = model.denoise(data.points, progress), model.tangents(data.points)
    progress.stage("Writing the results")
    make_folder(folder)
    for name, values in zip(_RESULTS, [model.embedding_, model.embedding_, tangents, denoised], strict=True):
        write_rows(folder / name, values, "y", data.names)
    write_json(folder / "summary.json", summary(study, peers))


def summary(study: PointStudy, peers: Sequence[Embedding] = ()) -> dict[str, object]:
    model, (count, coordinates) = study.model, study.cloud.data.points.shape
    return {
        "source": study.cloud.title,
        "points": count,
        "ambient_dimension": coordinates,
        "dimension": model.n_components,
        "neighbours": model.n_neighbors_,
        "basis": model.n_basis_,
        "regularisation": model.regularisation_,
        "anchors": model.n_anchors_,
        "errors": model.errors_,
        "pieces": model.n_pieces_,
        "cut": model.cut_,
        "distortion": model.distortion_,
        "too_coarse": model.too_coarse_,
        "scores": study.scores and asdict(study.scores),
        "peers": {peer.name: {"neighbours": peer.neighbours, "error": peer.error} for peer in peers},
        "finding": verdict.headline(study, peers),
        "remarks": verdict.remarks(study),
    }
