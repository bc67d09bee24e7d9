"""The solver's error curve, and the embedding beside scikit-learn's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.linalg import orthogonal_procrustes

from mtviewer.arrays import Array
from mtviewer.progress import SILENT, Progress
from mtviewer.render.album import save_album
from mtviewer.render.chart import Chart, Marks, plain_log_ticks
from mtviewer.render.points import ROUTE, CloudPicture, FitPicture, field_scene
from mtviewer.render.theme import Theme
from mtviewer.studies.points.peers import Embedding, own_embedding
from mtviewer.studies.points.routes import Route
from mtviewer.studies.points.study import PointStudy
from mtviewer.studies.points.verdict import percent

_MOST_MARKS = 3000


def error_chart(errors: Sequence[float], trials: Sequence[int], shown: int) -> Chart:
    """The first `shown` errors, on axes that hold them all. They begin with trials of these basis sizes."""
    places, values = np.arange(len(errors)) + 1 - len(trials), 100 * np.maximum(errors, 1e-8)
    labels = [round_name(trials, index) for index in range(shown)]

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        axes = figure.subplots()
        axes.plot(places, values, alpha=0)
        x, y, count = places[:shown], values[:shown], len(trials)
        axes.plot(x[:count], y[:count], "s:", color=theme.muted, markersize=3.5, label="Trials of the basis")
        axes.plot(x[count:], y[count:], "o-", color=theme.accent, markersize=3, label="Final fit")
        axes.plot(x[-1], y[-1], "o", color=theme.accent, markersize=8, fillstyle="none")
        if trials:
            axes.legend(loc="upper right")
        if values.max() > 5 * values.min():
            axes.set_yscale("log")
            plain_log_ticks(axes.yaxis)
        else:
            axes.ticklabel_format(axis="y", useOffset=False, style="plain")
        ticks = MaxNLocator(integer=True, min_n_ticks=1).tick_values(1, max(places[-1], 2))
        axes.set_xticks([tick for tick in ticks if 1 <= tick <= places[-1]])
        axes.set(xlabel="Round", ylabel="Step missed (%)")
        axes.grid(axis="y")
        return [Marks(axes, x, y, lambda index: f"{labels[index]}: {y[index]:.3g}%", "rounds")]

    return Chart("The solver's error", draw, ("stage", "error"), list(zip(labels, errors, strict=False)))


def round_name(trials: Sequence[int], index: int) -> str:
    if index < len(trials):
        return f"Trial of {trials[index]} basis functions"
    return f"Round {index + 1 - len(trials)}"


def marked_rows(embedding: Embedding) -> Array:
    """The points that have a mark in this embedding's panel, in the marks' order."""
    return embedding.rows[_thinned(embedding)]


def embeddings_chart(
    study: PointStudy,
    cloud: CloudPicture,
    embeddings: Sequence[Embedding],
    panels: int,
    picked: Sequence[int] = (),
    route: Route | None = None,
) -> Chart:
    """`panels` keeps room for embeddings that are still to come. The route is drawn in the first."""
    count, dimension = study.model.embedding_.shape
    sides = np.ptp(study.model.embedding_, axis=0)
    is_strip = dimension > 1 and sides[0] > 2.5 * sides[1]

    def draw_one(axes: Axes, embedding: Embedding, theme: Theme) -> list[Marks]:
        axes.set_title(_caption(embedding, count), loc="left", size=9)
        if embedding.coordinates is None:
            return []
        turned = _facing(embedding.coordinates, study.model.embedding_[embedding.rows])
        rows, plane = marked_rows(embedding), _plane(turned, embedding.rows)
        x, y = plane[_thinned(embedding)].T
        colours = cloud.colours(rows, study.model)[0] / 255
        axes.scatter(x, y, float(np.clip(3500 / len(rows), 2, 14)), colours, linewidths=0)
        if dimension > 1 and embedding.name in ("LSML", "Isomap"):  # LLE and LTSA do not keep proportions
            axes.set_aspect("equal", "datalim")
        red = theme.colour(ROUTE)
        if route and embedding is embeddings[0] and route.flat.shape[1] > 1:
            axes.plot(*route.flat[:, :2].T, color=red, linewidth=2, scalex=False, scaley=False)
        chosen = plane[np.isin(embedding.rows, picked)]
        axes.scatter(chosen[:, 0], chosen[:, 1], 50, red, edgecolors=theme.background, zorder=3)
        return [Marks(axes, x, y, lambda index: cloud.describe(rows[index]), embedding.name)]

    def draw(figure: Figure, theme: Theme) -> list[Marks]:
        across = 1 if is_strip or panels == 1 else 2
        grid = figure.subplots(panels // across, across, squeeze=False).ravel()
        for axes in grid:
            axes.set_axis_off()
        return [marks for pair in zip(grid, embeddings, strict=False) for marks in draw_one(*pair, theme)]

    table = [
        (each.name, row + 1, *place)
        for each in embeddings
        if each.coordinates is not None
        for row, place in zip(
            marked_rows(each).tolist(), each.coordinates[_thinned(each)].tolist(), strict=True
        )
    ]
    title = {1: "Embedding, against the point's number", 2: "Embedding"}.get(
        dimension, "Embedding, first two axes"
    )
    return Chart(title, draw, ("method", "point", *(f"y{axis + 1}" for axis in range(dimension))), table)


def write_figures(
    study: PointStudy, folder: Path, peers: Sequence[Embedding] = (), progress: Progress = SILENT
) -> None:
    progress.stage("Reconstructing the surface")
    cloud, model = CloudPicture(study.cloud), study.model
    embeddings = [own_embedding(study), *peers]
    charts = {
        "embedding": embeddings_chart(study, cloud, embeddings, len(embeddings)),
        "solver": error_chart(model.errors_.tolist(), (), model.n_iter_),
    }
    field = field_scene(cloud, model, FitPicture(study, cloud))
    save_album(folder, {"field": field}, charts, progress, {"field": (1400, 1200)})


def _thinned(embedding: Embedding) -> slice:
    return slice(None, None, -(-len(embedding.rows) // _MOST_MARKS))


def _facing(coordinates: Array, reference: Array) -> Array:
    """Turned or mirrored, which changes nothing in an embedding, to lie as the reference does."""
    return coordinates @ orthogonal_procrustes(coordinates - coordinates.mean(axis=0), reference)[0]


def _plane(coordinates: Array, rows: Array) -> Array:
    return coordinates[:, :2] if coordinates.shape[1] > 1 else np.column_stack([coordinates, rows])


def _caption(embedding: Embedding, count: int) -> str:
    if embedding.coordinates is None:
        return f"{embedding.name}: no solution"
    error = "" if embedding.error is None else f": off by {percent(embedding.error)}"
    part = f" ({len(embedding.rows):,} points)" if len(embedding.rows) < count else ""
    return embedding.name + error + part
